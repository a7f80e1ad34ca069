# @package _global_
model:
  p5_attention:
    _target_: defect_lab.layers.coordinate_attention.CoordinateAttention
labels:
  ca: CA
