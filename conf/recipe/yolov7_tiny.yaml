# YOLOv7-tiny's standard training.
defaults: [yolov7]

final_learning_rate_share: 0.01

augmentation:
  least_zoom: 0.5
  most_zoom: 1.6
  shift: 0.1
  mixup: 0.05

losses:
  ota:
    objectness_gain: 1.0
    class_gain: 0.5
