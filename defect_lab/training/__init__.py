"""The worker process: Lightning training and final evaluation of one run."""
