# model=compact for over three times as long. It is sized for images like NEU-DET's.
defaults: [compact, _self_]

image_size: 224
epochs: 32
validate_every: 4
average_decay: 0.995
average_ramp_steps: 400

augmentation:
  mosaic: 0.3
  last_epochs_without_mosaic: 6
  least_zoom: 0.75
  most_zoom: 1.3
  shift: 0.1
  value: 0.2
