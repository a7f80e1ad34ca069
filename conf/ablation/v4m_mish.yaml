# @package _global_
defaults:
  - override /model: yolov4m_mish
  - override /component: []
