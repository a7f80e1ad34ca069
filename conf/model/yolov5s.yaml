# @package _global_
defaults:
  - override /recipe: yolov7

model:
  _target_: defect_lab.models.yolov5.YOLOv5
  size: s
loss: nominated
narrow_width: 0.25
official_weights: https://github.com/ultralytics/yolov5/releases/download/v6.1/yolov5s.pt
labels:
  yolov5s: YOLOv5s
