# @package _global_
defaults:
  - override /recipe: compact

model:
  _target_: defect_lab.models.compact.Compact
  backbone:
    _target_: defect_lab.models.timm_backbone.TimmBackbone
    name: mobilenetv4_conv_small.e2400_r224_in1k
    frozen_stride: 0  # layers up to this stride keep their pretrained weights
loss: task_aligned
narrow_width: 1.0
weights: https://huggingface.co/timm/${model.backbone.name}/resolve/main/model.safetensors
labels:
  compact: Compact
