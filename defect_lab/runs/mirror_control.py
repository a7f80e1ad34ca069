"""Decides when MLflow needs an update, without the seconds that importing it takes."""

import hashlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from defect_lab.errors import UserError
from defect_lab.files import digest_of, write_text
from defect_lab.processes import start_child
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.records import CellRecord, State
from defect_lab.runs.workspace import Workspace
from defect_lab.text import redact

MLFLOW_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    # With the defaults, one call to a server that is down takes four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
}
_SECONDS_AFTER_A_STOP = 4


def chosen_server() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


class Change(NamedTuple):
    run: RunFolder
    cell: CellRecord
    state: State
    fingerprint: str

    @property
    def key(self) -> str:
        return f"{self.run.id}/{self.cell.key}"


class Ledger:
    """What each cell looked like when it was last mirrored. Losing it costs only time."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        target = digest_of(redact(chosen_server() or ""))[:16]
        self.file = workspace.cache / "mirror" / f"{target}.json"
        self._entries: dict[str, str] = {}
        if not (chosen_server() or workspace.database.exists()):
            self.file.unlink(missing_ok=True)
        with suppress(FileNotFoundError, ValueError):
            self._entries = json.loads(self.file.read_bytes())

    def changes(self) -> list[Change]:
        found = []
        for run in self._workspace.runs():
            # A damaged run is reported by the commands that need it.
            with suppress(UserError):
                for cell in run.cells() if run.log_file.exists() else ():
                    state = run.state(cell.evaluation)
                    speeds = run.evaluation_folder(cell.evaluation).glob("speed-*.json")
                    stamps = [_stamp(file) for file in (run.history_file, *sorted(speeds))]
                    fingerprint = digest_of([str(run.path), state, cell.pruned, stamps])[:16]
                    found.append(Change(run, cell, state, fingerprint))
        return [change for change in found if self._entries.get(change.key) != change.fingerprint]

    def new_bundles(self) -> list[Path]:
        folders = (file.parent for file in sorted(self._workspace.exports.glob("*/bundle.json")))
        return [folder for folder in folders if self.model_uri(folder) is None]

    def model_uri(self, bundle: Path) -> str | None:
        return self._entries.get(bundle_key(bundle))

    def enter(self, key: str, value: str) -> None:
        """A cell's fingerprint, or a bundle's URI."""
        self._entries[key] = value
        write_text(self.file, json.dumps(self._entries))


def bundle_key(bundle: Path) -> str:
    return hashlib.sha256((bundle / "bundle.json").read_bytes()).hexdigest()[:24]


def _stamp(file: Path) -> int:
    return file.stat().st_mtime_ns if file.exists() else 0


@contextmanager
def mirroring(workspace: Workspace, warn: Callable[[str], None]) -> Iterator[None]:
    """Keeps MLflow current while the block runs, from a process that no training waits for.

    That process makes its last pass when this one ends, even if this one is killed.
    """
    process = _start(workspace)
    try:
        yield
    except BaseException:
        _finish(process, warn, _SECONDS_AFTER_A_STOP)
        raise
    _finish(process, warn, None)


def update_mirror(
    workspace: Workspace, warn: Callable[[str], None], most_seconds: float | None = None
) -> None:
    """After `most_seconds`, the update goes on in the background."""
    ledger = Ledger(workspace)
    if ledger.changes() or ledger.new_bundles():
        _finish(_start(workspace), warn, most_seconds)


def _start(workspace: Workspace) -> subprocess.Popen[bytes]:
    environment = {**MLFLOW_ENVIRONMENT, **os.environ, "OMP_NUM_THREADS": "1"}
    arguments = ["defect_lab.runs.mirror", str(workspace.root)]
    # Its own messages are dropped, since MLflow's errors repeat the URI with its password.
    return start_child(arguments, environment, stderr=subprocess.DEVNULL)


def _finish(
    process: subprocess.Popen[bytes], warn: Callable[[str], None], most_seconds: float | None
) -> None:
    with suppress(subprocess.TimeoutExpired):
        problem = process.communicate(timeout=most_seconds)[0].decode().strip()
        if problem or process.returncode:
            warn(
                f"MLflow is not up to date ({problem or 'its process crashed'}). No result is "
                "lost: the next command catches up, and `defect-lab mirror` does so alone."
            )
