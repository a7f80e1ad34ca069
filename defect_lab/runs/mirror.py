"""The process that copies run folders into MLflow, until its standard input ends."""

import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from defect_lab.errors import UserError, explain
from defect_lab.runs.mirror_control import Ledger, bundle_key, chosen_server
from defect_lab.runs.workspace import Workspace
from defect_lab.text import redact

if TYPE_CHECKING:
    from defect_lab.runs.tracking import Tracking

_SECONDS_BETWEEN_PASSES = 3
# Lets the workers of a killed sweep end and free their locks.
_SECONDS_BEFORE_LAST_PASS = 0.3


def main(workspace: Workspace) -> None:
    # MLflow prints links to its runs, password and all.
    parent, sys.stdout = sys.stdout, sys.stderr
    while not select.select([sys.stdin], [], [], _SECONDS_BETWEEN_PASSES)[0]:
        _try_pass(workspace)
    time.sleep(_SECONDS_BEFORE_LAST_PASS)
    print(_try_pass(workspace), file=parent, flush=True)
    os._exit(0)


def _try_pass(workspace: Workspace) -> str:
    """The problem, if any. What a pass leaves undone, the next one does."""
    problems = [""]

    @contextmanager
    def by_itself(name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not _concerns_one_cell(error):
                raise
            problems.append(f"{name}: {_describe(error)}")

    try:
        with workspace.tracking_lock():
            ledger = Ledger(workspace)
            for change in ledger.changes():
                with by_itself(change.run.id):
                    _tracking(workspace).show(change)
                    ledger.enter(change.key, change.fingerprint)
            for bundle in ledger.new_bundles():
                with by_itself(bundle.name):
                    ledger.enter(bundle_key(bundle), _tracking(workspace).show_bundle(bundle))
    except Exception as error:
        return _describe(error)
    return problems[-1]


def _concerns_one_cell(error: Exception) -> bool:
    is_rejected = getattr(error, "error_code", None) == "INVALID_PARAMETER_VALUE"
    return is_rejected or isinstance(error, UserError | FileNotFoundError)


def _describe(error: Exception) -> str:
    server = chosen_server()
    # A password can stand in an error's text in many spellings, so none of that text is shown.
    if server and ("@" in server or server.startswith("http")):
        return f"{redact(server)} gave no answer or refused: {type(error).__name__}"
    return explain(error)


@cache
def _tracking(workspace: Workspace) -> Tracking:
    from defect_lab.runs.tracking import Tracking

    return Tracking(workspace)


if __name__ == "__main__":
    main(Workspace(Path(sys.argv[1])))
