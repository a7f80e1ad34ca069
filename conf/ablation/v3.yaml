# @package _global_
defaults:
  - override /model: yolov3
  - override /component: []
