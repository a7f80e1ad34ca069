# @package _global_
defaults:
  - override /model: yolov7
  - override /component: [fusion_faster, sca, weighted_bifpn]
