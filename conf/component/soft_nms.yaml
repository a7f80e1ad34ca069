# @package _global_
# Gaussian. For the linear form, add suppression.method=linear suppression.iou=0.3.
suppression:
  method: gaussian
  iou: 0.0
labels:
  soft_nms: Soft-NMS
notes:
  soft_nms: >-
    Soft-NMS changes no weight. Its row scores the training of the row without it, at the same
    score floor.
