import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# Tests run in parallel processes, in which spinning threads would starve each other.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"


def pytest_configure(config):
    # The other tests count on a CPU's exact repeats and its two ranks.
    if config.option.markexpr != "cuda":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("DEFECT_LAB_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("DEFECT_LAB_SHARED names no folder of reference outputs and real data")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def _own_imports(monkeypatch):
    """Composing a config adds its workspace to the import path, and building a block freezes it."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
