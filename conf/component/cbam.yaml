# @package _global_
model:
  p5_attention:
    _target_: defect_lab.layers.cbam.Cbam
labels:
  cbam: CBAM
