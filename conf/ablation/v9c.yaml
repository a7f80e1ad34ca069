# @package _global_
defaults:
  - override /model: yolov9c
  - override /component: []
