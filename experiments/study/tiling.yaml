# @package _global_
# Wide frames with small defects, as a line camera gives them. For your own, pass data=custom.
defaults:
  - override /data: generated_frames
  - override /model: yolov8n

hydra:
  sweeper:
    params:
      component: "[],[tiling]"
      seed: 0,1,2

recipe:
  epochs: 10

study:
  title: Tiling against resizing the whole frame
