# @package _global_
defaults:
  - override /model: gold_yolo_s
  - override /component: []
