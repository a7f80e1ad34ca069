"""Writes each epoch's checkpoint, and then its history."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import torch
from lightning_utilities import apply_to_collection
from torch import Tensor

from defect_lab.runs.checkpoints import save_checkpoint
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.records import History


class EpochWriter:
    """A GPU trains on meanwhile, since a disk can take longer than its whole epoch."""

    def __init__(self, run: RunFolder) -> None:
        self._run, self._thread = run, ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def write(self, state: dict[str, Any], history: History, device: torch.device) -> None:
        if device.type == "cpu":
            self._write(state, history)
        else:
            self.wait()
            self._writing = self._thread.submit(self._write, host_copy(state, device), history)

    def wait(self) -> None:
        """Raises what the last write raised."""
        if self._writing:
            self._writing.result()

    def _write(self, state: dict[str, Any], history: History) -> None:
        content = {**state, "history": history.model_dump(mode="json")}
        save_checkpoint(self._run.last_checkpoint, content)
        history.write(self._run.history_file)


def host_copy[Content](content: Content, device: torch.device) -> Content:
    """With one wait for a GPU, in place of one for each tensor."""
    copied: Content = apply_to_collection(
        content, Tensor, lambda tensor: tensor.to("cpu", non_blocking=True, copy=True)
    )
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return copied
