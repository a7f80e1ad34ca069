trials: 30
seed: 0
metric: map50_95   # or map50; always on validation
cost: null         # gflops or latency: a second objective, which turns pruning off
most_cost: null    # the winner's budget, in GFLOPs or milliseconds
prune: true
components: []     # each is switched on or off

# Keys under recipe, model or suppression, with interval(low, high), range(low, high), choice(…) or tag(log, …).
space:
  recipe:
    learning_rate: tag(log, interval(0.001, 0.03))
    weight_decay: tag(log, interval(0.0001, 0.3))
    augmentation:
      shift: interval(0.0, 0.2)
      mosaic: choice(0.0, 0.5, 1.0)
