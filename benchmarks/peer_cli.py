"""Ultralytics' own command line, on all cores. It runs in the peer's environment."""

import os

from ultralytics.cfg import entrypoint
from ultralytics.utils import SETTINGS, torch_utils

if __name__ == "__main__":
    SETTINGS.update(sync=False)
    # On a CPU it would leave one core idle, and no argument changes that.
    torch_utils.NUM_THREADS = int(os.environ["OMP_NUM_THREADS"])
    entrypoint()
