# @package _global_
model:
  stem_attention:
    _target_: defect_lab.layers.ema_attention.EmaAttention
labels:
  ema: EMA
