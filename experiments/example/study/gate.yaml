# @package _global_
hydra:
  sweeper:
    params:
      component: '[],[gate]'
      seed: 0,1,2

study:
  title: Does the gate help?
