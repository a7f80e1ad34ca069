"""Logs an exported bundle as an MLflow model."""

import json
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
import numpy as np
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, LoggedModelStatus
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema, TensorSpec

from defect_lab.runs.mirror_control import bundle_key

_LIBRARIES = ("joblib", "mlflow", "numpy", "pandas", "pydantic")


def log_model(client: MlflowClient, bundle: Path, experiment: str, run_id: str | None) -> str:
    """Through the client, since `pyfunc.log_model` would reopen the run and move its end."""
    key = bundle_key(bundle)
    known = client.search_logged_models([experiment], f"tags.bundle = '{key}'", max_results=1)
    name = re.sub(r"[^\w-]", "_", bundle.name)
    model = next(iter(known), None) or client.create_logged_model(
        experiment, name, source_run_id=run_id, tags={"bundle": key}
    )
    if model.status != LoggedModelStatus.READY:
        with tempfile.TemporaryDirectory() as scratch:
            target = Path(scratch, "model")
            _save(bundle, target, Model(run_id=run_id, model_id=model.model_id))
            client.log_model_artifacts(model.model_id, str(target))
        if run_id:
            client.log_outputs(run_id, [LoggedModelOutput(model.model_id, step=0)])
        client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)
    return model.model_uri


def _save(bundle: Path, target: Path, described: Model) -> None:
    """The model carries the package's code, so it loads where only its libraries are installed."""
    runtime = json.loads((bundle / "bundle.json").read_bytes())["runtime"]
    numbers = (ColSpec("double", name) for name in ("score", "x1", "y1", "x2", "y2"))
    libraries = [*_LIBRARIES, "opencv-python-headless", runtime]
    libraries += ["openvino-telemetry"] * (runtime == "openvino")
    mlflow.pyfunc.save_model(
        str(target),
        loader_module="defect_lab.deploy.mlflow_model",
        data_path=str(bundle),
        code_paths=[str(Path(__file__).parents[1])],
        mlflow_model=described,
        signature=ModelSignature(
            Schema([TensorSpec(np.dtype(np.uint8), (-1, -1, -1, -1))]),
            Schema([ColSpec("long", "image"), ColSpec("string", "label"), *numbers]),
        ),
        pip_requirements=[f"{name}=={version(name)}" for name in libraries],
    )
