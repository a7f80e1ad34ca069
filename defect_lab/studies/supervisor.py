"""Starts one job's worker, and finds out how it ended."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import IO

from defect_lab.errors import LESS_MEMORY
from defect_lab.processes import child_environment, start_child
from defect_lab.runs.job import JOB_VARIABLE, Job
from defect_lab.studies.machine import Slot, external_ranks

_WORKER = "defect_lab.training.worker"
_SECONDS_TO_STOP = 3


class Worker:
    """`lock` is shared with the process, so the run counts as running for as long as it lives."""

    def __init__(self, job: Job, slot: Slot, lock: IO[bytes] | None) -> None:
        self.job, self.slot, self._lock = job, slot, lock
        environment = child_environment(slot.threads) | {JOB_VARIABLE: job.model_dump_json()}
        if slot.gpus:
            environment["CUDA_VISIBLE_DEVICES"] = ",".join(slot.gpus)
        if not external_ranks():
            environment.pop("RANK", None)
        arguments = [_WORKER]
        if slot.ranks > 1 and not job.run.is_trained():
            local = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={slot.ranks}"]
            arguments = ["torch.distributed.run", *local, "-m", _WORKER]
            environment.setdefault(
                "GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo"
            )
        with job.run.log_file.open("ab") as log:
            shared = [lock.fileno()] if lock else []
            self._process = start_child(arguments, environment, stderr=log, pass_fds=shared)

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def cause_of_failure(self) -> str | None:
        """Call it once, after the end. The first rank to complain is the one that broke."""
        assert self._process.stdout is not None
        # A process that a user's block left behind could hold the pipe open for ever.
        os.set_blocking(self._process.stdout.fileno(), False)
        for line in (self._process.stdout.read() or b"").splitlines():
            if line.startswith(b'{"cause"'):
                return str(json.loads(line)["cause"])
        code = self._process.returncode
        if code == 0 and (self._lock is None or self.job.is_done()):
            return None
        if code == -signal.SIGKILL or b"(SIGKILL)" in self._end_of_log():
            return f"The worker was killed, probably for lack of memory. {LESS_MEMORY}"
        how = (
            f"by the signal {signal.strsignal(-code)!r}" if code < 0 else f"with exit status {code}"
        )
        return f"The worker ended {how} and left no result."

    def ask_to_stop(self) -> None:
        """Reaches every rank, though torchrun gives each a session of its own."""
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._signal(signal.SIGTERM)

    def close(self) -> None:
        self.ask_to_stop()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_STOP)
        with self._process:
            self._signal(signal.SIGKILL)
        if self._lock:
            self._lock.close()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def _end_of_log(self) -> bytes:
        """Where torchrun says which signal ended a rank."""
        return self.job.run.log_file.read_bytes()[-1000:] if self.slot.ranks > 1 else b""
