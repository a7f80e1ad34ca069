# YOLOv9's standard training, at EPSC-YOLO's batch size.
defaults: [yolov7]

batch_size: 64
schedule: linear
final_learning_rate_share: 0.01
most_gradient_norm: 10
validation_iou: 0.7

warmup:
  least_batches: 100

augmentation:
  nine_tile_share: 0
  last_epochs_without_mosaic: 15
  most_zoom: 1.9
  shift: 0.1
  most_box_aspect: 100
