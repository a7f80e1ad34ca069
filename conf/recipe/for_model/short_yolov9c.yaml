# @package recipe
# A step costs twice YOLOv7's, but the anchor-free loss needs fewer steps and fewer pixels.
image_size: 128
epochs: 12
