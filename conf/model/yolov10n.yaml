# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.yolov10.YOLOv10
  size: n
loss: one_to_one
narrow_width: 0.5
official_weights: https://github.com/THU-MIG/yolov10/releases/download/v1.1/yolov10n.pt
labels:
  yolov10n: YOLOv10n
suppression:
  iou: 1.0  # none: the head gives one box per object
