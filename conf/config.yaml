# A later group overrides an earlier one, and the command line overrides them all.
defaults:
  - _self_
  - trainer: single
  - search: recipe
  - recipe: short
  - optional recipe/for_model: ${recipe}_${model}
  - model: yolov7
  - data: neu_det
  - scale: cpu
  - component: []
  - ablation: null
  - study: null

seed: 0
weights: null   # where training starts: a checkpoint file, its URL, or a run's id
workspace: .    # holds runs/, reports/, experiments/ and the MLflow database
json: false     # print one JSON object on standard output
dry_run: false  # train: check every cell and tell the time to expect, but train nothing
run: null       # evaluate, export, predict: a run's id, or the start of one
retime: false   # report: measure FPS again
port: 5000      # ui
num_classes: null  # profile: by default those of data.classes, or else six

# Thresholds, for evaluate, report, export and predict.
max_miss_rate: null   # per class; without one, each class gets its best F1
confidence: 0.95      # of the bounds on error rates
max_latency_ms: null  # report: name the best row that fits

source: null          # predict: an image, a video or a folder
bundle: null          # predict: an exported folder, in place of a run
annotate: defective   # predict: which images to draw on; or all, or none
threshold: null       # predict: one score for all classes, in place of their own
white_level: null     # predict: white in 16-bit images, where it is not that of the training
output: null          # predict, export: a new or empty folder
runtime: null         # onnxruntime, or openvino, which int8 needs
int8: false           # export
tolerance: null       # export: the points of mAP that it may lose; 0.1, or 1 with int8

suppression:
  method: hard  # hard, linear or gaussian
  iou: ${recipe.validation_iou}
  sigma: 0.5
  score_floor: 0.001
  max_detections: 300
  vote_iou: ${recipe.validation_vote_iou}  # a box moves to the mean of those that overlap it so much

narrow_width: 0.125     # a model's width at scale=cpu
official_weights: null  # a model's released COCO weights
pretrained_start: null  # those weights, at the scale that they fit

# Local copies, for studies on several data sets. For one, data.root does the same.
roots:
  neu_det: null
  gc10_det: null

# Models and components add how reports call them, and what reports must say of them.
components: {}  # filled from the `component` group
labels: {}
notes: {}
row: null       # a row's own title, in place of its model and components

study:
  title: null
  reference: null  # the ablation that the other rows are compared with
  also_on: []      # further data sets, used when `roots` holds a copy
  source: null     # where the published figures come from
  published: {}    # by data set and ablation
  quoted: {}       # rows that are not trained here, by data set and name
