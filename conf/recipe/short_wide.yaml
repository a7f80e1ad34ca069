# The short recipe for networks at full width, with batches that keep a GPU busy.
defaults: [short]

batch_size: 32
validate_every: 4
