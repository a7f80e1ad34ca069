# @package _global_
model:
  p5_attention:
    _target_: defect_lab.layers.simam.SimAm
labels:
  simam: SimAM
