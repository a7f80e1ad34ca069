# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.yolov9.YOLOv9c
loss: task_aligned
labels:
  yolov9c: YOLOv9c
