# @package _global_
# EFC-YOLO's Fusion-Faster in reading A, which follows the text and keeps strides 8, 16 and 32.
model:
  stage_block:
    _target_: defect_lab.layers.fusion_faster.FusionFaster
    hidden_from: input
  stage_widths: [256, 512, 1024, 256]
labels:
  fusion_faster_a: FF-A
