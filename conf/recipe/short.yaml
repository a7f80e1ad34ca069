# Learns in minutes on one core. Chosen on NEU-DET's validation part.
defaults: [common]

image_size: 192
standardise: true
epochs: 20
batch_size: 16
optimizer: muon
learning_rate: 0.01
schedule: cosine
final_learning_rate_share: 0.02
momentum: 0.9
weight_decay: 0.05
average_decay: 0.98
average_ramp_steps: 100
validate_every: 2
validation_iou: 0.5

warmup:
  epochs: 1

augmentation:
  least_zoom: 0.85
  most_zoom: 1.15
  shift: 0.06
  horizontal_flip: 0.5
  vertical_flip: 0.5

losses:
  ota: &anchor_gains
    # The standard gains are made for 640 px and 80 classes. These balance the terms at this size.
    box_gain: 0.2
    objectness_gain: 3.3
    class_gain: 1.3
    level_weights: [1, 1, 1]
  nominated: *anchor_gains
