"""A search's record, and what Optuna makes of it.

The record is one file, written atomically. Optuna gets a fresh copy for every question, so a
killed search leaves no storage to repair.
"""

import math
import warnings
from collections.abc import Iterator
from typing import Any, Literal

import optuna
from optuna.trial import TrialState
from pydantic import BaseModel

from defect_lab.seeds import derive_seed
from defect_lab.stored import Stored
from defect_lab.studies.search.space import Parameters, SearchSettings

_RANDOM_TRIALS = 8
_MODELLED_ATTEMPTS = 10
_ATTEMPTS = 200
_TRIALS_BEFORE_PRUNING = 3
_SHARE_OF_EPOCHS_NEVER_PRUNED = 0.25
_STATES = {
    "running": TrialState.RUNNING,
    "done": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}

optuna.logging.set_verbosity(optuna.logging.WARNING)


class Trial(BaseModel):
    parameters: Parameters
    run: str
    evaluation: str
    planned_epochs: int
    state: Literal["running", "done", "pruned", "failed"] = "running"
    epochs: int = 0
    curve: dict[int, float] = {}
    """The validation metric by epoch."""
    score: float | None = None
    cost: float | None = None
    cause: str | None = None


class Trials(Stored):
    trials: list[Trial]

    def as_optuna(self, settings: SearchSettings, **options: Any) -> optuna.Study:
        directions: list[Any] = ["maximize", "minimize"] if settings.cost else ["maximize"]
        study = optuna.create_study(directions=directions, **options)
        for trial in self.trials:
            objectives = (trial.score, trial.cost)[: len(directions)]
            values = [value for value in objectives if value is not None]
            is_whole = trial.state == "done" and len(values) == len(directions)
            frozen = optuna.trial.create_trial(
                state=_STATES["running" if trial.state == "done" and not is_whole else trial.state],
                values=values if is_whole else None,
                params=dict(trial.parameters),
                distributions=settings.distributions,
                intermediate_values={} if settings.cost else trial.curve,
            )
            study.add_trial(frozen)
        return study

    def proposals(self, settings: SearchSettings) -> Iterator[Parameters]:
        """Each from a seed of its own, since a resumed sampler would repeat its first ones."""
        for attempt in range(_ATTEMPTS):
            seed = derive_seed(settings.seed, "trial", len(self.trials), attempt) % 2**32
            with warnings.catch_warnings(action="ignore"):
                # In a small space, TPE keeps proposing the best trial again.
                sampler = (
                    optuna.samplers.TPESampler(
                        n_startup_trials=_RANDOM_TRIALS, seed=seed, constant_liar=True
                    )
                    if attempt < _MODELLED_ATTEMPTS
                    else optuna.samplers.RandomSampler(seed)
                )
                asked = self.as_optuna(settings, sampler=sampler).ask(settings.distributions)
            yield dict(asked.params)

    def is_weak(self, number: int, settings: SearchSettings) -> bool:
        """Whether its best score so far is below the finished trials' median at that epoch."""
        warm_up = math.ceil(self.trials[number].planned_epochs * _SHARE_OF_EPOCHS_NEVER_PRUNED)
        pruner = optuna.pruners.MedianPruner(_TRIALS_BEFORE_PRUNING, warm_up)
        study = self.as_optuna(settings)
        return pruner.prune(study, study.trials[number])

    def winner(self, settings: SearchSettings) -> int | None:
        """The best score within the budget; of equals, the cheapest and then the first."""
        fitting = {
            number: (trial.score, -(trial.cost or 0))
            for number, trial in enumerate(self.trials)
            if trial.score is not None and (trial.cost or 0) <= (settings.most_cost or math.inf)
        }
        return max(fitting, key=fitting.__getitem__, default=None)

    def share_of_epochs_saved(self) -> float:
        saved = sum(t.planned_epochs - t.epochs for t in self.trials if t.state == "pruned")
        return saved / max(sum(t.planned_epochs for t in self.trials if t.state != "failed"), 1)
