# @package _global_
defaults:
  - override /recipe: yolov7

model:
  _target_: defect_lab.models.yolov4.YOLOv4
  size: m
loss: nominated
narrow_width: 0.167
labels:
  yolov4m_mish: YOLOv4m-mish
