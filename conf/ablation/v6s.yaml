# @package _global_
defaults:
  - override /model: yolov6s
  - override /component: []
