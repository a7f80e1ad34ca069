"""Replays the forward and backward pass as a CUDA graph.

Launching a pass's thousands of kernels one by one takes the host longer than a GPU takes to run
them, unless the images are large.
"""

import warnings
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from defect_lab.losses.targets import LossTerms, Targets
from defect_lab.runs.sources import targets_in
from defect_lab.runs.spec import Network

Pass = Callable[[Tensor, Targets], LossTerms]
"""Adds a batch's gradients to those of the weights, and gives its detached loss terms."""

# A graph keeps its memory to itself, so validation needs its own beside it.
_MOST_MEMORY_SHARE = 0.4
_BOX_SLOTS_AT_ONCE = 8


def is_replayable(network: Network) -> bool:
    """A replay runs no Python, so it would freeze a counter or a `random` call in a user's code."""
    return all(name.startswith("defect_lab.") for name in targets_in([network.model, network.loss]))


class ReplayedPass:
    """A `Pass` that runs as it is until that has shown that batches of this shape can be recorded.

    Only the latest recording is kept: image sizes and counts of box slots both only grow.
    """

    def __init__(self, run: Pass, weights: Sequence[Tensor]) -> None:
        self._run, self._weights = run, weights
        self._recordable_shape: torch.Size | None = None
        self.recording: _Recording | None = None

    def __call__(self, images: Tensor, targets: Targets) -> LossTerms:
        if self.recording and not self.recording.takes(images, targets):
            self.recording = None
        if images.shape != self._recordable_shape:
            return self._try_out(images, targets)
        self.recording = self.recording or _Recording(self._run, self._weights, images, targets)
        return self.recording.replay(images, targets)

    def _try_out(self, images: Tensor, targets: Targets) -> LossTerms:
        """A pass that waits for the GPU, as some timm backbones do, cannot be recorded."""
        with warnings.catch_warnings(record=True, action="always") as caught:
            torch.cuda.set_sync_debug_mode("warn")
            try:
                terms = self._run(images, targets)
            finally:
                torch.cuda.set_sync_debug_mode("default")
        waited = any("called a synchronizing" in str(warning.message) for warning in caught)
        room = _MOST_MEMORY_SHARE * torch.cuda.get_device_properties().total_memory
        if not waited and torch.cuda.max_memory_allocated() < room:
            self._recordable_shape = images.shape
        return terms


class _Recording:
    def __init__(
        self, run: Pass, weights: Sequence[Tensor], images: Tensor, targets: Targets
    ) -> None:
        count = targets.valid.shape[1]
        slots = torch.arange(count + -count % _BOX_SLOTS_AT_ONCE, device=images.device) % count
        self._images, self._targets = images.clone(), Targets(*(t[:, slots] for t in targets))
        waiting = _swap_gradients(weights, [None] * len(weights))
        self._graph = torch.cuda.CUDAGraph()
        # Another thread may be writing a checkpoint.
        with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
            self._terms = run(self._images, self._targets)
        self._weights = [weight for weight in weights if weight.grad is not None]
        self._gradients = [g for g in _swap_gradients(weights, waiting) if g is not None]

    def takes(self, images: Tensor, targets: Targets) -> bool:
        has_slots = targets.valid.shape[1] <= self._targets.valid.shape[1]
        return has_slots and images.shape == self._images.shape

    def replay(self, images: Tensor, targets: Targets) -> LossTerms:
        """The next replay overwrites the terms."""
        self._images.copy_(images)
        self._targets.valid.zero_()
        for slots, given in zip(self._targets, targets, strict=True):
            slots[:, : given.shape[1]] = given
        self._graph.replay()
        if waiting := [weight.grad for weight in self._weights if weight.grad is not None]:
            torch._foreach_add_(waiting, self._gradients)
        else:
            # Copies, since they may have to wait through the next replay.
            _swap_gradients(self._weights, torch._foreach_mul(self._gradients, 1))
        return self._terms


def _swap_gradients(weights: Sequence[Tensor], new: Sequence[Tensor | None]) -> list[Tensor | None]:
    old = [weight.grad for weight in weights]
    for weight, gradient in zip(weights, new, strict=True):
        weight.grad = gradient
    return old
