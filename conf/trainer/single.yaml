accelerator: auto  # cpu or gpu
devices: 1         # processes that share one training
precision: auto    # float32, bfloat16 or float16
jobs: auto         # trainings at a time
threads: auto      # per process
cuda_graphs: false # on one GPU, for models without blocks of your own
