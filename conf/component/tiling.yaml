# @package _global_
recipe:
  tiling:
    size: 640     # a tile's side in the original image; it is resized to recipe.image_size
    overlap: 0.2  # the least share of a side that neighbours have in common
labels:
  tiling: Tiling
notes:
  tiling: >-
    A tiled row trains on every tile of every frame, so its epochs take more steps. Its GFLOPs and
    FPS are for a whole frame.
