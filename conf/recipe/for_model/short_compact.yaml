# @package recipe
epochs: 12
learning_rate: 0.005
backbone_rate_share: 0.3
validate_every: 3
