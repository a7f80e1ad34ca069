# @package _global_
defaults:
  - override /model: yolov10s
  - override /component: []
