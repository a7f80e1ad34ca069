# @package recipe
# For a pretrained backbone. Chosen on NEU-DET's validation part.
image_size: auto
batch_size: auto
epochs: auto
standardise: false
learning_rate: 0.02
backbone_rate_share: 0.015
average_decay: 0.99
average_ramp_steps: 200
validate_every: 6
validation_iou: 0.55
validation_vote_iou: 0.7

warmup:
  least_batches: 75

augmentation:
  first_size_share: 0.6

losses:
  task_aligned:
    main_cells_per_box: 16
