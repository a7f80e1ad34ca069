# @package _global_
model:
  stem_conv:
    _target_: defect_lab.layers.pyconv.pyconv3
  auxiliary_stem_conv:
    _target_: defect_lab.layers.pyconv.pyconv2
labels:
  pyconv: PyConv
notes:
  pyconv: >-
    PyConv is PyConv3 in the backbone's stem and PyConv2 in the auxiliary branch's stem, so PyConv2
    affects training only.
