"""Shows cells in MLflow, one run each. Every step can be repeated without harm."""

import itertools
import time
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag

from defect_lab.runs.mirror_control import Change, chosen_server
from defect_lab.runs.records import History
from defect_lab.runs.spec import RunSpec
from defect_lab.runs.tracking_content import curve_points, final_figures, parameters
from defect_lab.runs.tracking_store import prepare_database
from defect_lab.runs.workspace import Workspace

_STATUSES = {
    "pending": "SCHEDULED",
    "running": "RUNNING",
    "interrupted": "KILLED",
    "failed": "FAILED",
    "pruned": "FINISHED",
    "done": "FINISHED",
}


class Tracking:
    def __init__(self, workspace: Workspace) -> None:
        uri = chosen_server() or prepare_database(workspace)
        self._workspace, self._client = workspace, MlflowClient(uri)
        has_own_storage = uri.startswith(("http", "databricks"))
        self._artifacts = None if has_own_storage else workspace.artifacts.as_uri()

    def show(self, change: Change) -> None:
        folder, cell, client = change.run, change.cell, self._client
        spec, history = RunSpec.read(folder.spec_file), folder.history()
        run = self._run(change, spec, history)
        run_id, logged = run.info.run_id, int(run.data.tags.get("epochs_logged", 0))
        if "epochs_logged" not in run.data.tags:
            config = spec.model_dump(mode="json") | cell.evaluation.model_dump(
                include={"suppression"}
            )
            client.log_dict(run_id, config, "config.yaml")
            params = parameters(spec, cell).items()
            client.log_batch(
                run_id, params=[Param(*p) for p in params if p[0] not in run.data.params]
            )

        metrics = [
            Metric(name, value, _milliseconds(epoch.ended_at), step)
            for step, epoch in enumerate(history.epochs[logged:], start=logged + 1)
            for name, value in curve_points(epoch).items()
        ]
        if change.state == "done":
            figures = final_figures(folder, spec, cell).items()
            new = ((name, value) for name, value in figures if run.data.metrics.get(name) != value)
            metrics += [Metric(name, value, _milliseconds(time.time()), 0) for name, value in new]
            client.log_artifact(run_id, str(folder.provenance_file))
        client.log_batch(run_id, metrics=metrics)

        state = "pruned" if cell.pruned and change.state != "done" else change.state
        tags = {
            "state": state,
            "epochs_logged": str(len(history.epochs)),
            "first_epoch_ended": _first_epoch_ended(history),
        }
        if (cause := folder.cause_of_failure()) or "cause" in run.data.tags:
            tags["cause"] = cause or ""
        client.log_batch(run_id, tags=[RunTag(*tag) for tag in tags.items()])
        if state == "running":
            client.update_run(run_id, status=_STATUSES[state])
        else:
            end = _milliseconds(history.epochs[-1].ended_at) if history.epochs else None
            client.set_terminated(run_id, _STATUSES[state], end)

    def show_bundle(self, bundle: Path) -> str:
        """Logs it as a model of the run that it came from, and gives the model's URI."""
        # It imports pandas and much more, which the runs alone do not need.
        from defect_lab.runs.tracking_model import log_model

        folder = self._workspace.run(bundle.name.partition("-")[0])
        for cell in folder.cells():
            experiment = self._experiment(cell.experiment)
            if run := self._find(experiment, "training", folder.id):
                return log_model(self._client, bundle, experiment, run.info.run_id)
        return log_model(self._client, bundle, self._experiment("exports"), None)

    def _run(self, change: Change, spec: RunSpec, history: History) -> Run:
        cell, experiment = change.cell, self._experiment(change.cell.experiment)
        if run := self._find(experiment, "cell", change.key):
            if run.data.tags.get("first_epoch_ended", "") in ("", _first_epoch_ended(history)):
                return run
            # Its folder was deleted and trained anew, so these curves belong to other weights.
            self._client.delete_run(run.info.run_id)
        tags = {"cell": change.key, "training": change.run.id}
        if cell.search:
            tags["mlflow.parentRunId"] = self._parent(experiment, cell.search)
        attempts = change.run.provenance().attempts
        start = _milliseconds(attempts[0].started_at) if attempts else None
        return self._client.create_run(experiment, start, tags, cell.name(spec.seed))

    def _parent(self, experiment: str, search: str) -> str:
        """Only a heading for its trials, so it is never left running."""
        run = self._find(experiment, "search", search)
        run = run or self._client.create_run(experiment, tags={"search": search}, run_name=search)
        if run.info.status != "FINISHED":
            self._client.set_terminated(run.info.run_id)
        return str(run.info.run_id)

    def _find(self, experiment: str, tag: str, value: str) -> Run | None:
        """`value` is made of word characters, so it needs no escaping."""
        runs = self._client.search_runs([experiment], f"tags.{tag} = '{value}'", max_results=1)
        return runs[0] if runs else None

    def _experiment(self, name: str) -> str:
        """A deleted experiment keeps its name reserved, so its successor gets a number."""
        candidate, numbers = name, itertools.count(2)
        while experiment := self._client.get_experiment_by_name(candidate):
            if experiment.lifecycle_stage == "active":
                return str(experiment.experiment_id)
            candidate = f"{name} ({next(numbers)})"
        # Without the tag, the UI opens the experiment as one for language models.
        tags = {"mlflow.experimentKind": "custom_model_development"}
        return self._client.create_experiment(candidate, self._artifacts, tags)


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def _first_epoch_ended(history: History) -> str:
    return str(history.epochs[0].ended_at) if history.epochs else ""
