"""Checkpoint files: tensors and plain containers, which `torch.load` opens without running code."""

import io
import pickle
from pathlib import Path
from typing import Any

import torch

from defect_lab.errors import UserError
from defect_lab.files import atomic_write
from defect_lab.models.detector import Detector
from defect_lab.runs.building import build_detector
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.spec import RunSpec
from defect_lab.stored import FORMAT


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    # Through memory, because torch reports a full disk as an error that names no cause.
    buffer = io.BytesIO()
    torch.save({"format": FORMAT, **content}, buffer)
    with atomic_write(path) as file:
        file.write(buffer.getbuffer())


def load_checkpoint(path: Path) -> dict[str, Any]:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except EOFError, OSError, RuntimeError, pickle.UnpicklingError:
        raise UserError(
            f"{path} is missing or damaged. Restore it, or delete {path.parent} to train again."
        ) from None


def untrained_detector(spec: RunSpec) -> Detector:
    return build_detector(spec.network, len(spec.data.classes), spec.recipe.image_size, spec.seed)


def trained_detector(run: RunFolder) -> Detector:
    """The averaged weights of the run's best epoch, not yet folded."""
    detector = untrained_detector(RunSpec.read(run.spec_file))
    detector.load_state_dict(load_checkpoint(run.best_checkpoint)["weights"])
    return detector.eval()
