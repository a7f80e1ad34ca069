"""Serves MLflow's UI on loopback."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from defect_lab.errors import UserError
from defect_lab.processes import start_child
from defect_lab.runs.mirror_control import MLFLOW_ENVIRONMENT, chosen_server
from defect_lab.runs.tracking_store import prepare_database
from defect_lab.runs.workspace import Workspace

_HOST = "127.0.0.1"


@contextmanager
def serving(workspace: Workspace, port: int) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Gives the address once the server listens."""
    if _is_listening(port):
        raise UserError(f"Port {port} is taken. Pass another, such as port={port + 1}.")
    os.environ.update(MLFLOW_ENVIRONMENT | os.environ)
    with workspace.tracking_lock():
        uri = chosen_server() or prepare_database(workspace)
    environment = {
        **os.environ,
        # Not on the command line, where every user of the machine could read a password.
        "MLFLOW_BACKEND_STORE_URI": uri,
        # Its job runners would take a dozen processes and gigabytes.
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    arguments = ["mlflow", "server", "--workers=1", f"--host={_HOST}", f"--port={port}"]
    arguments += ["--no-serve-artifacts", f"--default-artifact-root={workspace.artifacts.as_uri()}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with start_child(arguments, environment, **quiet) as process:
        try:
            while not _is_listening(port):
                if process.poll() is not None:
                    raise UserError("MLflow's server did not start. `mlflow server` shows why.")
                time.sleep(0.2)
            yield f"http://{_HOST}:{port}", process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
