"""The process that carries out one job, alone or as one rank under torchrun.

Its supervisor holds the other end of standard input, and reads the cause of a failure from
standard output, which works even when the disk is full.
"""

import json
import os
import sys
import threading
import traceback
from contextlib import suppress

from defect_lab.errors import explain
from defect_lab.runs.job import JOB_VARIABLE, Job
from defect_lab.text import redact


def main() -> None:
    threading.Thread(target=_exit_with_supervisor, daemon=True).start()
    supervisor = os.dup(1)
    os.dup2(2, 1)
    try:
        from defect_lab.training.job_steps import carry_out

        carry_out(Job.model_validate_json(os.environ[JOB_VARIABLE]))
    except (Exception, SystemExit) as error:
        os.write(supervisor, json.dumps({"cause": explain(error)}).encode() + b"\n")
        with suppress(OSError):
            print(redact(traceback.format_exc()), file=sys.stderr, flush=True)
        # An orderly exit would wait for the other ranks, which wait for this one.
        os._exit(1)
    os._exit(0)


def _exit_with_supervisor() -> None:
    """Every file is written atomically, so there is nothing to finish first."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
