# Ultralytics' defaults for a short training: its optimiser, accumulation and kinds of augmentation.
defaults: [yolov9]

image_size: 224
batch_size: 16
optimizer: adamw
learning_rate: 0.001
momentum: 0.9

warmup:
  bias_learning_rate: 0

augmentation:
  mixup: 0
  last_epochs_without_mosaic: 0
  least_zoom: 0.5
  most_zoom: 1.5
