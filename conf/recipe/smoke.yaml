# Shows in seconds that a model and a data set run. It learns nothing.
defaults: [short]

image_size: 64
epochs: 1
validate_every: 1
