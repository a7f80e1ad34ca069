# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.yolov6.YOLOv6
  size: n
loss: varifocal
narrow_width: 0.5
labels:
  yolov6n: YOLOv6-N
notes:
  yolov6n: YOLOv6-N follows its description and is not verified against the original.
