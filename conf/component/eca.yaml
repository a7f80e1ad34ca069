# @package _global_
model:
  p5_attention:
    _target_: defect_lab.layers.eca.Eca
labels:
  eca: ECA
