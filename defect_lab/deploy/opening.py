"""Makes a predictor from a bundle or from a run."""

from os import PathLike
from pathlib import Path

from defect_lab.deploy.bundle import read_bundle
from defect_lab.deploy.predictor import Predictor
from defect_lab.deploy.runtimes import engine_for
from defect_lab.evaluation.operating_point import Goal
from defect_lab.settings import RuntimeName


def open_bundle(
    folder: str | PathLike[str],
    *,
    runtime: RuntimeName | None = None,
    threshold: float | None = None,
    white_level: int | None = None,
    threads: int | None = None,
) -> Predictor:
    """In the runtime that the bundle was scored in, unless `runtime` names the other."""
    bundle, files = read_bundle(Path(folder).expanduser())
    engine = engine_for(files, runtime or bundle.runtime)
    return Predictor(bundle.model, engine, threshold, white_level, threads)


def open_run(
    run: str,
    workspace: str | PathLike[str] = ".",
    *,
    max_miss_rate: float | None = None,
    threshold: float | None = None,
    white_level: int | None = None,
) -> Predictor:
    """In torch, on a GPU if there is one. `run` is an id, or the start of one."""
    # Only now, since a bundle must open where torch and Hydra are not installed.
    from defect_lab.deploy.trained import TrainedRun
    from defect_lab.runs.workspace import Workspace

    folder = Workspace(Path(workspace).expanduser()).find_run(run)
    trained = TrainedRun(folder, folder.own_evaluation())
    model = trained.model(Goal.checked({"max_miss_rate": max_miss_rate}))
    return Predictor(model, trained.engine("auto"), threshold, white_level)
