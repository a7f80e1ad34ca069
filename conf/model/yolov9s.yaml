# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.yolov9_small.YOLOv9Small
  size: s
loss: task_aligned
narrow_width: 0.25
labels:
  yolov9s: YOLOv9s
