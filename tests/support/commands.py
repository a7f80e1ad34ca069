"""Runs the command line as users do, in a process of its own."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import torch

from defect_lab.runs.workspace import Workspace
from tests.support.labelled_folders import put

TINY = ["data=generated", "data.generate.count=31", "scale=smoke", "recipe.batch_size=8"]


def command(workspace, *arguments):
    return [sys.executable, "-m", "defect_lab", *map(str, arguments), f"workspace={workspace}"]


def lab(workspace, *arguments, status=0, **variables):
    done = subprocess.run(
        command(workspace, *arguments),
        capture_output=True,
        text=True,
        env=os.environ | variables,
        timeout=400,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def lab_json(workspace, *arguments, **options):
    return json.loads(lab(workspace, *arguments, "json=true", **options).stdout)


@contextmanager
def started(workspace, *arguments, **variables):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command(workspace, *arguments), env=os.environ | variables, **pipes
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def epochs_done(workspace):
    return sum(len(run.history().epochs) for run in Workspace(workspace).runs())


def processes_of(workspace):
    """Every live process whose arguments or job name this workspace."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            words = [*process.cmdline(), process.environ().get("DEFECT_LAB_JOB", "")]
            if any(str(workspace) in word for word in words):
                found.append(process)
    return found


def weights_by_run(workspace):
    return {
        run.id: torch.load(run.best_checkpoint)["weights"] for run in Workspace(workspace).runs()
    }


def add_block(workspace, name, forward, slot="p4_attention"):
    """A user's component, whose block runs the lines of `forward` in training alone."""
    body = "".join(f"            {line}\n" for line in forward.splitlines())
    put(
        workspace / f"experiments/{name}_block.py",
        "import os, pathlib, resource, signal, time\nimport torch\n\n"
        "class Block(torch.nn.Module):\n"
        "    def __init__(self, channels):\n"
        "        super().__init__()\n"
        "        self.gain, self.calls = torch.nn.Parameter(torch.ones(1)), 0\n\n"
        "    def forward(self, x):\n"
        "        if self.training:\n"
        f"            self.calls += 1\n{body}"
        "        return x * self.gain\n",
    )
    option = f"# @package _global_\nmodel:\n  {slot}:\n    _target_: {name}_block.Block\n"
    put(workspace / f"experiments/component/{name}.yaml", option)


def waiting_at(call, gate):
    """Lines for `add_block` that hold a worker at that step for as long as `gate` exists."""
    return f"while self.calls == {call} and os.path.exists({str(gate)!r}): time.sleep(0.05)"
