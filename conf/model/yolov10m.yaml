# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.yolov10.YOLOv10
  size: m
loss: one_to_one
narrow_width: 0.167
official_weights: https://github.com/THU-MIG/yolov10/releases/download/v1.1/yolov10m.pt
labels:
  yolov10m: YOLOv10m
suppression:
  iou: 1.0  # none: the head gives one box per object
