# @package _global_
# Full width, with the recipe that the model's file names.
model:
  width: 1.0
pretrained_start: ${official_weights}
