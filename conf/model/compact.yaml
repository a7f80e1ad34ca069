# @package _global_
defaults:
  - override /recipe: compact

model:
  _target_: defect_lab.models.compact.Compact
  backbone:
    _target_: defect_lab.models.timm_backbone.TimmBackbone
    name: convnext_atto.d2_in1k
    frozen_stride: 0  # layers up to this stride keep their pretrained weights
  neck:
    _target_: defect_lab.models.slim_neck.SlimNeck
  head:
    _target_: defect_lab.models.shared_head.SharedHead
loss: task_aligned
narrow_width: 1.0
weights: https://huggingface.co/timm/${model.backbone.name}/resolve/main/model.safetensors
labels:
  compact: Compact
