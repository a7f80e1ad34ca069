# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.gold_yolo.GoldYOLO
  size: n
loss: varifocal
narrow_width: 0.5
labels:
  gold_yolo_n: Gold-YOLO-N
notes:
  gold_yolo_n: Gold-YOLO-N follows its description and is not verified against the original.
