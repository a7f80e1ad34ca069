# @package _global_
defaults:
  - override /recipe: short_wide

model:
  width: 1.0
