# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.gold_yolo.GoldYOLO
  size: s
loss: varifocal
narrow_width: 0.25
labels:
  gold_yolo_s: Gold-YOLO-S
notes:
  gold_yolo_s: Gold-YOLO-S follows its description and is not verified against the original.
