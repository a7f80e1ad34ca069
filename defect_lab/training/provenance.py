"""Records what each attempt at a training ran on."""

import platform
import subprocess
import time
from importlib.metadata import version
from pathlib import Path

import defect_lab
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.records import Attempt, Provenance

_PACKAGES = ("defect-lab", "torch", "pytorch-lightning", "numpy", "faster-coco-eval")


def record_attempt(run: RunFolder, epoch: int, hardware: str, precision: str, devices: int) -> None:
    attempt = Attempt(
        started_at=time.time(),
        first_epoch=epoch,
        hardware=hardware,
        precision=precision,
        devices=devices,
        versions={
            "python": platform.python_version(),
            **{name: version(name) for name in _PACKAGES},
        },
        commit=_commit(),
    )
    # An attempt that finished no epoch has left nothing in the weights.
    earlier = [other for other in run.provenance().attempts if other.first_epoch < epoch]
    Provenance(attempts=(*earlier, attempt)).write(run.provenance_file)


def _commit() -> str | None:
    """Of the package's own checkout. An installed wheel has none."""
    checkout = Path(defect_lab.__file__).parents[1]
    if not (checkout / ".git").exists():
        return None
    # Unlike `describe --dirty`, these take no lock that a killed worker could leave behind.
    git = ["git", "--no-optional-locks", "-C", str(checkout)]
    try:
        commit, changes = (
            subprocess.run([*git, *command], capture_output=True, text=True, check=True).stdout
            for command in (["rev-parse", "HEAD"], ["status", "--porcelain", "defect_lab", "conf"])
        )
    except OSError, subprocess.CalledProcessError:
        return None
    return commit.strip() + "-modified" * bool(changes)
