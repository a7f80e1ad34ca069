# @package _global_
defaults:
  - override /model: yolov8s
  - override /component: []
