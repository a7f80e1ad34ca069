# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.yolov6.YOLOv6
  size: s
loss: varifocal
narrow_width: 0.25
labels:
  yolov6s: YOLOv6-S
notes:
  yolov6s: YOLOv6-S follows its description and is not verified against the original.
