"""The way that a GPU's epochs take. Any device but the CPU chooses it."""

import pytest
import torch

from defect_lab.runs.checkpoints import load_checkpoint
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.records import History
from defect_lab.training.epoch_writer import EpochWriter

_ELSEWHERE = torch.device("meta")


def test_training_may_change_its_weights_during_the_write(tmp_path):
    run, weights = RunFolder(tmp_path), torch.zeros(2**20)
    writer = EpochWriter(run)
    writer.write({"weights": {"all": weights}}, History(), _ELSEWHERE)
    weights += 1
    writer.wait()
    assert not load_checkpoint(run.last_checkpoint)["weights"]["all"].any()
    assert run.history_file.exists()


def test_a_failed_write_stops_the_next_epoch_and_leaves_no_history(tmp_path):
    run = RunFolder(tmp_path)
    run.last_checkpoint.mkdir()
    writer = EpochWriter(run)
    writer.write({}, History(), _ELSEWHERE)
    with pytest.raises(IsADirectoryError):
        writer.write({}, History(), _ELSEWHERE)
    assert not run.history_file.exists()
