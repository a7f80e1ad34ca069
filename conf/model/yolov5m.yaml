# @package _global_
defaults:
  - override /recipe: yolov7

model:
  _target_: defect_lab.models.yolov5.YOLOv5
  size: m
loss: nominated
narrow_width: 0.167
official_weights: https://github.com/ultralytics/yolov5/releases/download/v6.1/yolov5m.pt
labels:
  yolov5m: YOLOv5m
