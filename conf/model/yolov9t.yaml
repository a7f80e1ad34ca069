# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.yolov9_small.YOLOv9Small
  size: t
loss: task_aligned
narrow_width: 0.5
labels:
  yolov9t: YOLOv9t
