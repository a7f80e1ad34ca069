# @package _global_
model:
  p4_attention:
    _target_: gate.Gate
labels:
  gate: Gate
