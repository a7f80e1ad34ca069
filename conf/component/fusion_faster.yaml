# @package _global_
# EFC-YOLO's Fusion-Faster in reading B, which matches the published cost.
model:
  stage_block:
    _target_: defect_lab.layers.fusion_faster.FusionFaster
    hidden_from: output
  stage_widths: [128, 512, 1024, 256]
  extra_downsample:
    _target_: defect_lab.layers.conv.strided_conv
labels:
  fusion_faster: FF
notes:
  fusion_faster: >-
    FF is Fusion-Faster in reading B, the layout that matches the published cost. It also doubles
    the strides, to 16, 32 and 64, so its rows differ in resolution as well as in the block. Most of
    the saving in GFLOPs comes from that. The component fusion_faster_a keeps the usual strides.
