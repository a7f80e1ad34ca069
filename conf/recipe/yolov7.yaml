# YOLOv7's standard training, at EFC-YOLO's batch size.
defaults: [common]

image_size: 640
epochs: 300
batch_size: 16
nominal_batch_size: 64
optimizer: sgd
learning_rate: 0.01
schedule: cosine
final_learning_rate_share: 0.1
momentum: 0.937
weight_decay: 0.0005
average_decay: 0.9999
average_ramp_steps: 2000
validation_iou: 0.65

warmup:
  epochs: 3
  least_batches: 1000
  bias_learning_rate: 0.1
  momentum: 0.8

augmentation:
  mosaic: 1
  nine_tile_share: 0.2
  mixup: 0.15
  least_zoom: 0.1
  most_zoom: 2.0
  shift: 0.2
  horizontal_flip: 0.5
  hue: 0.015
  saturation: 0.7
  value: 0.4
  most_box_aspect: 20
