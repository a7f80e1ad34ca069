defaults: [common]

name: generated
title: generated images
generate:
  count: 600
  width: 200
  height: 200
  defect_size: 50         # the typical length of a defect, in pixels
  defect_free_share: 0.05
  seed: 0
