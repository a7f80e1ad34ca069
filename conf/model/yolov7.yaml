# @package _global_
defaults:
  - override /recipe: yolov7

model:
  _target_: defect_lab.models.yolov7.YOLOv7
loss: ota
official_weights: https://github.com/WongKinYiu/yolov7/releases/download/v0.1/yolov7_training.pt
labels:
  yolov7: YOLOv7
