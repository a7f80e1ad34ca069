# @package recipe
# A pretrained backbone needs fewer and smaller steps. Chosen on NEU-DET's validation part.
epochs: 12
backbone_rate_share: 0.07
validate_every: 3
validation_iou: 0.6
