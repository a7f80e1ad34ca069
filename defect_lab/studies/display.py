"""What a sweep shows while it runs: a line per event, and on a terminal a bar."""

import sys
import time
from collections.abc import Sequence
from typing import Self

from tqdm import tqdm

from defect_lab.studies.cells import Cell
from defect_lab.text import printable

_SECONDS_BETWEEN_LOOKS = 1.0


def say(message: str) -> None:
    tqdm.write(printable(message), sys.stderr)


class Display:
    """Reads the run folders, so it also follows workers on other machines."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self._open = list(cells)
        self._epochs = {cell.run.id: len(cell.run.history().epochs) for cell in cells}
        self._started: set[str] = set()
        self._looked_at = 0.0
        total = sum({cell.run.id: cell.spec.recipe.epochs for cell in cells}.values())
        done = sum(self._epochs.values())
        self._bar = tqdm(
            desc="Training", total=total, initial=done, unit="epoch", smoothing=0, disable=None
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._look()
        self._bar.close()

    def refresh(self) -> None:
        if time.monotonic() - self._looked_at > _SECONDS_BETWEEN_LOOKS:
            self._look()

    def _look(self) -> None:
        self._looked_at = time.monotonic()
        for cell in list(self._open):
            state, run = cell.state(), cell.run
            if state == "running" and run.id not in self._started:
                self._started.add(run.id)
                say(f"{run.id}  started  {cell.name}")
            if run.id in self._started or state == "done":
                epochs = len(run.history().epochs)
                self._bar.update(epochs - self._epochs[run.id])
                self._epochs[run.id] = epochs
            if state == "done":
                score = run.metrics(cell.record.evaluation)["val"].map50
                say(f"{run.id}  done     {cell.name}: validation mAP50 {100 * score:.1f}")
                self._open.remove(cell)
            elif state == "failed" and run.id in self._started:
                say(f"{run.id}  failed   {cell.name}")
                self._open.remove(cell)
