# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.yolov10.YOLOv10
  size: s
loss: one_to_one
narrow_width: 0.25
official_weights: https://github.com/THU-MIG/yolov10/releases/download/v1.1/yolov10s.pt
labels:
  yolov10s: YOLOv10s
suppression:
  iou: 1.0  # none: the head gives one box per object
