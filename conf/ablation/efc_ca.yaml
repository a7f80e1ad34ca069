# @package _global_
defaults:
  - override /model: yolov7
  - override /component: [fusion_faster, bifpn, ca]
