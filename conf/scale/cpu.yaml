# @package _global_
defaults:
  - override /recipe: short

model:
  width: ${narrow_width}
