# @package _global_
defaults:
  - override /model: yolov7
  - override /component: [sca]
