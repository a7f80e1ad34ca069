# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.yolov9.YOLOv9c
loss: task_aligned
official_weights: https://github.com/WongKinYiu/yolov9/releases/download/v0.1/yolov9-c.pt
labels:
  yolov9c: YOLOv9c
