# @package _global_
defaults:
  - override /recipe: short

model:
  width: 0.125
