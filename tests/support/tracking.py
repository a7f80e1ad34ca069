"""Reads MLflow the way a user's script would."""

import socket

from defect_lab.runs.tracking_store import database_uri


def client_of(workspace=None, uri=None):
    from mlflow import MlflowClient

    return MlflowClient(uri or database_uri(workspace / "mlflow.db"))


def runs_of(client, experiment="unnamed"):
    found = client.get_experiment_by_name(experiment)
    return client.search_runs([found.experiment_id]) if found else []


def steps_of(client, run, metric="train/loss"):
    return sorted(point.step for point in client.get_metric_history(run.info.run_id, metric))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
