# @package _global_
defaults:
  - override /recipe: yolov7

model:
  _target_: defect_lab.models.yolov7.YOLOv7
loss: ota
labels:
  yolov7: YOLOv7
