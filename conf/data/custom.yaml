# @package _global_
defaults:
  - common@data
  - override /model: compact

data:
  name: custom
