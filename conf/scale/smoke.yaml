# @package _global_
defaults:
  - override /recipe: smoke

model:
  width: ${narrow_width}
