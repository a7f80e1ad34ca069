# model=compact for longer, on larger images. It is sized for images like NEU-DET's.
defaults: [compact, _self_]

image_size: 224
epochs: 30
validate_every: 5
average_decay: 0.995
average_ramp_steps: 400
