# @package _global_
# The BiFPN with learned shares, which EFC-YOLO rejected.
model:
  neck:
    _target_: defect_lab.models.necks.ElanNeck
    p4_skip: true
    weighted: true
labels:
  weighted_bifpn: Weighted BiFPN
