defaults: [single]

devices: auto      # every GPU, or two CPU processes
