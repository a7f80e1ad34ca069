# @package _global_
defaults:
  - override /recipe: yolov7

model:
  _target_: defect_lab.models.yolov3.YOLOv3
  size: full
loss: nominated
narrow_width: 0.125
official_weights: https://github.com/ultralytics/yolov3/releases/download/v9.6.0/yolov3.pt
labels:
  yolov3: YOLOv3
