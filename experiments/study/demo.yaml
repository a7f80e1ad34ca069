# @package _global_
defaults:
  - override /data: generated

hydra:
  sweeper:
    params:
      ablation: v7,v7_sca,v7_bi,v7_sca_bi
      seed: 0

study:
  title: A small ablation
  reference: v7

recipe:
  image_size: 96
  epochs: 14
  losses:
    ota:
      objectness_gain: 15
