standardise: false         # give every image the same mean and contrast
tiling: null               # see component=tiling
nominal_batch_size: null   # gradients are summed over about this many images
backbone_rate_share: 1     # of the learning rate
most_gradient_norm: null
fit_anchors: true          # K-means++ on the training split, for heads that have anchors
validate_every: 1          # epochs
validation_vote_iou: null  # see suppression.vote_iou

warmup:                    # lasts the longer of `epochs` and `least_batches`
  epochs: 0
  least_batches: 0
  bias_learning_rate: 0
  momentum: null

augmentation:
  mosaic: 0
  nine_tile_share: 0
  last_epochs_without_mosaic: 0
  mixup: 0
  least_zoom: 1
  most_zoom: 1
  shift: 0
  horizontal_flip: 0
  vertical_flip: 0
  hue: 0
  saturation: 0
  value: 0
  first_size_share: 1      # batches grow from this share of image_size over 80% of the epochs
  most_box_aspect: null

# A model's `loss` key picks one of these.
losses:
  ota:
    _target_: defect_lab.losses.ota.OtaLoss
    box_gain: 0.05
    objectness_gain: 0.7   # times (image_size / 640)²
    class_gain: 0.3        # times classes / 80
    level_weights: [4, 1, 0.4]
    anchor_ratio: 4
  task_aligned:
    _target_: defect_lab.losses.task_aligned.TaskAlignedLoss
    box_gain: 7.5
    class_gain: 0.5
    distribution_gain: 1.5
    auxiliary_weight: 0.25
  nominated:
    _target_: defect_lab.losses.ota.NominationLoss
    box_gain: 0.05
    objectness_gain: 1.0
    class_gain: 0.5
    level_weights: [4, 1, 0.4]
    anchor_ratio: 4
  one_to_one:
    _target_: defect_lab.losses.task_aligned.TaskAlignedLoss
    box_gain: 7.5
    class_gain: 0.5
    distribution_gain: 1.5
    auxiliary_weight: 1
    main_cells_per_box: 1
  varifocal:
    _target_: defect_lab.losses.varifocal.VarifocalLoss
    box_gain: 2.5
    class_gain: 1
