# @package _global_
defaults:
  - override /model: yolov8m
  - override /component: []
