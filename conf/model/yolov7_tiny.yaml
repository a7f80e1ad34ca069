# @package _global_
defaults:
  - override /recipe: yolov7_tiny

model:
  _target_: defect_lab.models.yolov7_tiny.YOLOv7Tiny
  size: tiny
loss: ota
narrow_width: 0.25
official_weights: https://github.com/WongKinYiu/yolov7/releases/download/v0.1/yolov7-tiny.pt
labels:
  yolov7_tiny: YOLOv7-tiny
