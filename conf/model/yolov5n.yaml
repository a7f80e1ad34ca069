# @package _global_
defaults:
  - override /recipe: yolov7

model:
  _target_: defect_lab.models.yolov5.YOLOv5
  size: n
loss: nominated
narrow_width: 0.5
official_weights: https://github.com/ultralytics/yolov5/releases/download/v6.1/yolov5n.pt
labels:
  yolov5n: YOLOv5n
