"""Ultralytics' own command line, on all cores. It runs in the peer's environment."""

import os

from ultralytics.cfg import entrypoint
from ultralytics.utils import SETTINGS, torch_utils

if __name__ == "__main__":
    SETTINGS.update(sync=False)
    # It would take at most eight threads, one per physical core, and no argument changes that.
    torch_utils.cpu_threads = lambda wanted=None: int(os.environ["OMP_NUM_THREADS"])
    entrypoint()
