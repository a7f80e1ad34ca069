# @package _global_
defaults:
  - override /model: yolov5m
  - override /component: []
