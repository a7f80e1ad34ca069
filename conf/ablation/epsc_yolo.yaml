# @package _global_
defaults:
  - override /model: yolov9c
  - override /component: [ema, pyconv, soft_nms, cisba]

row: EPSC-YOLO
