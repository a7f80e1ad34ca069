# @package _global_
# EFC-YOLO's de-weighted BiFPN.
model:
  neck:
    _target_: defect_lab.models.necks.ElanNeck
    p4_skip: true
labels:
  bifpn: BiFPN
