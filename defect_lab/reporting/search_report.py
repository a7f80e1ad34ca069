"""Writes a search's trials and plots."""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from defect_lab.files import atomic_write, write_text
from defect_lab.reporting.formats.markdown import escape, markdown_table
from defect_lab.reporting.formats.spreadsheet import csv_text
from defect_lab.studies.search.tuning import Search

_COST_TITLES = {None: "deployed GFLOPs", "gflops": "deployed GFLOPs", "latency": "ms per image"}


def write_search_report(search: Search, winner: int, option: str) -> Path:
    folder, frame = search.composer.workspace.reports / search.name, _trials(search)
    write_text(folder / "trials.csv", csv_text(frame))
    plots: dict[str, Callable[[Axes, Search, pd.DataFrame], None]] = {
        "history": _history,
        "importance": _importance,
        "pareto": _pareto,
    }
    for name, plot in plots.items():
        figure = Figure(figsize=(7, 4), layout="constrained")
        plot(figure.add_subplot(), search, frame)
        with atomic_write(folder / f"{name}.png") as file:
            figure.savefig(file, format="png", dpi=120)
    config, settings = search.composer.config, search.settings
    shown = frame.map(lambda v: "" if pd.isna(v) else f"{v:.4g}" if isinstance(v, float) else v)
    page = [
        f"# Search {escape(search.name)}",
        escape(
            f"{len(frame)} trials of {config.label(config.model_name)} on "
            f"{config.data.display_name} at scale={config.scale}. Scores are validation "
            f"{settings.metric} in percent; the test part is never scored. "
            f"Cost is {_COST_TITLES[settings.cost]}. Pruning saved "
            f"{search.record.share_of_epochs_saved():.0%} of the planned epochs."
        ),
        escape(
            f"Trial {winner} wins, and ablation={option} trains it. The best of many trials is "
            "partly luck, so confirm it with other seeds."
        ),
        *map(escape, search.base.dataset.summary.caveats),
        *(f"![{name}]({name}.png)" for name in plots),
        markdown_table(shown),
    ]
    write_text(folder / "report.md", "\n\n".join(page) + "\n")
    return folder / "report.md"


def _trials(search: Search) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "trial": number,
            "run": trial.run,
            "state": trial.state,
            "epochs": trial.epochs,
            "score": np.nan if trial.score is None else 100 * trial.score,
            "cost": np.nan if trial.cost is None else trial.cost,
            **trial.parameters,
        }
        for number, trial in enumerate(search.record.trials)
    )


def _history(axes: Axes, search: Search, frame: pd.DataFrame) -> None:
    axes.plot(frame["trial"], frame["score"], "o", label="finished")
    axes.step(frame["trial"], frame["score"].cummax().ffill(), where="post", label="best so far")
    pruned = {n: t for n, t in enumerate(search.record.trials) if t.state == "pruned"}
    if pruned:
        scores = [100 * max(trial.curve.values()) for trial in pruned.values()]
        axes.plot(list(pruned), scores, "x", color="grey", label="when pruned")
    axes.set(xlabel="trial", ylabel=f"validation {search.settings.metric} (%)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()


def _importance(axes: Axes, search: Search, frame: pd.DataFrame) -> None:
    axes.set(xlabel="share of importance for the score (PED-ANOVA, finished trials)")
    if frame["score"].nunique() < 2:
        axes.set_title("Importance needs two finished trials that differ in score")
        return
    with warnings.catch_warnings(action="ignore"):
        shares = optuna.importance.get_param_importances(
            search.record.as_optuna(search.settings),
            evaluator=optuna.importance.PedAnovaImportanceEvaluator(),
            target=(lambda trial: -trial.values[0]) if search.settings.cost else None,
        )
    axes.barh([name.replace("$", r"\$") for name in shares], list(shares.values()))
    axes.invert_yaxis()


def _pareto(axes: Axes, search: Search, frame: pd.DataFrame) -> None:
    done = frame.dropna(subset=["score", "cost"]).sort_values(
        ["cost", "score"], ascending=[True, False]
    )
    front = done[done["score"] > done["score"].cummax().shift(fill_value=-1)]
    axes.plot(done["cost"], done["score"], "o", color="grey", label="finished")
    axes.step(front["cost"], front["score"], "o-", where="post", label="best for its cost")
    for trial, cost, score in zip(front["trial"], front["cost"], front["score"], strict=True):
        axes.annotate(str(trial), (cost, score), xytext=(4, 4), textcoords="offset points")
    settings = search.settings
    axes.set(xlabel=_COST_TITLES[settings.cost], ylabel=f"validation {settings.metric} (%)")
    axes.legend()
