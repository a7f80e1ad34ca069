import signal
import subprocess

import pytest

from defect_lab.runs.workspace import Workspace
from tests.support.commands import (
    TINY,
    add_block,
    epochs_done,
    lab,
    processes_of,
    started,
    wait_until,
    waiting_at,
)
from tests.support.tracking import client_of, runs_of, steps_of

_SLURM = ["hydra/launcher=submitit_slurm", "hydra.launcher.cpus_per_task=1"]


def _queue(*options):
    listing = ["squeue", "--noheader", "--array", "--format=%i", *options]
    return subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize(
    "launcher",
    [["hydra/launcher=submitit_local"], pytest.param(_SLURM, marks=pytest.mark.slurm)],
    ids=["local", "slurm"],
)
def test_a_study_through_the_launcher(tmp_path, launcher):
    add_block(tmp_path, "crash", "raise ValueError('bad wiring')")
    done = lab(
        tmp_path, "train", "-m", "component=[],[soft_nms],[crash]", *TINY, *launcher, status=1
    )
    assert "1 of 3 cells failed" in done.stderr
    assert "ValueError: bad wiring" in done.stderr
    statuses = sorted(run.info.status for run in runs_of(client_of(tmp_path)))
    assert statuses == ["FAILED", "FINISHED", "FINISHED"]


@pytest.mark.slurm
def test_a_pre_empted_job_is_requeued_and_goes_on_from_its_epoch(tmp_path):
    add_block(tmp_path, "slow", waiting_at(5, gate := tmp_path / "gate"))
    gate.touch()
    with started(tmp_path, "train", "component=slow", *TINY, "recipe.epochs=3", *_SLURM) as process:
        wait_until(lambda: epochs_done(tmp_path) == 1)
        urgent = ["srun", "--partition=urgent", "--exclusive", "rm", gate]
        subprocess.run(urgent, check=True, timeout=120)
        assert process.wait(400) == 0, process.stderr.read()
    (run,) = Workspace(tmp_path).runs()
    assert [attempt.first_epoch for attempt in run.provenance().attempts] == [0, 1]
    (shown,) = runs_of(client := client_of(tmp_path))
    assert (shown.info.status, steps_of(client, shown)) == ("FINISHED", [1, 2, 3])


@pytest.mark.slurm
def test_ctrl_c_cancels_the_jobs(tmp_path):
    with started(tmp_path, "train", "seed=0,1,2", *TINY, "recipe.epochs=999", *_SLURM) as process:
        wait_until(lambda: epochs_done(tmp_path))
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    wait_until(lambda: not _queue() and not processes_of(tmp_path), seconds=60)
    assert "RUNNING" not in {run.info.status for run in runs_of(client_of(tmp_path))}
