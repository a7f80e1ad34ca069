defaults: [generated]

name: generated_frames
title: generated frames
generate:
  count: 150
  width: 2048
  height: 1000
  defect_size: 50
  defect_free_share: 0.15
shares: [5, 2, 3]
