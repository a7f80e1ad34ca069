# @package _global_
defaults:
  - override /recipe: smoke

model:
  width: 0.125
