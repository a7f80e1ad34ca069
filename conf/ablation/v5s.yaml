# @package _global_
defaults:
  - override /model: yolov5s
  - override /component: []
