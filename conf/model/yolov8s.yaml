# @package _global_
defaults:
  - override /recipe: yolov9

model:
  _target_: defect_lab.models.yolov8.YOLOv8
  size: s
loss: task_aligned
narrow_width: 0.25
official_weights: https://github.com/ultralytics/assets/releases/download/v8.2.0/yolov8s.pt
labels:
  yolov8s: YOLOv8s
