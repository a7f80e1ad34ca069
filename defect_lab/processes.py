"""Child processes that never outlive their parent.

The parent holds the child's standard input, so the child sees its end even after a SIGKILL.
The child answers in JSON lines on standard output, which works even when the disk is full.
"""

import json
import os
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from defect_lab.errors import explain
from defect_lab.text import redact

Answer = Callable[[dict[str, Any]], None]

_IMPORT_PATH = "DEFECT_LAB_IMPORT_PATH"
# Keeps freed tensors in the process. Otherwise glibc maps and faults in each large one anew.
_ALLOCATOR = (
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184:glibc.malloc.hugetlb=1"
)


def child_environment(threads: int) -> dict[str, str]:
    """For a child that runs users' blocks. It has no use for the tracking server's credentials."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("MLFLOW_")}
    counts = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    return {"GLIBC_TUNABLES": _ALLOCATOR, **inherited, **counts, _IMPORT_PATH: json.dumps(sys.path)}


def start_child(
    arguments: Sequence[str], environment: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """Runs `python -m` in a session of its own, so that Ctrl-C reaches the parent alone."""
    return subprocess.Popen(
        [sys.executable, "-m", *arguments],
        # The current folder must not come first, where a user's `random.py` would win.
        env={**environment, "PYTHONSAFEPATH": "1"},
        stdin=subprocess.PIPE,
        start_new_session=True,
        **{"stdout": subprocess.PIPE, **options},
    )


def serve_parent(work: Callable[[Answer], None]) -> NoReturn:
    """A child's whole life. A failure is answered as `cause`, and traced on standard error."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sys.path += [place for place in json.loads(os.environ[_IMPORT_PATH]) if place not in sys.path]
    parent = os.dup(1)
    os.dup2(2, 1)

    def answer(content: dict[str, Any]) -> None:
        os.write(parent, json.dumps(content).encode() + b"\n")

    status = 1
    try:
        work(answer)
        status = 0
    except (Exception, SystemExit) as error:
        answer({"cause": explain(error)})
        print(redact(traceback.format_exc()), file=sys.stderr)
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        # An orderly exit would wait for the other ranks, which may be waiting for this one.
        os._exit(status)


def _exit_with_parent() -> None:
    """Every file is written atomically, so there is nothing to finish first."""
    os.read(0, 1)
    os._exit(1)
