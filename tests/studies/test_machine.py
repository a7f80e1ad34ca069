import pytest

from defect_lab.errors import UserError
from defect_lab.studies import machine
from defect_lab.studies.machine import Slot, divide
from tests.support.rows import config_of


@pytest.fixture(autouse=True)
def _sixteen_cores(monkeypatch):
    monkeypatch.setattr(machine, "cpu_count", lambda: 16)
    monkeypatch.setattr(machine, "memory", lambda: 100)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6,7")


@pytest.mark.parametrize(
    ("trainer", "gpus", "trainings", "memory", "slots"),
    [
        ("trainer=single", 0, 40, 1, [Slot(1, 1)] * 16),
        ("trainer=single", 0, 1, 1, [Slot(1, 16)]),
        ("trainer=single", 0, 40, 20, [Slot(1, 4)] * 4),
        ("trainer=single", 0, 40, 500, [Slot(1, 16)]),
        ("trainer.threads=8", 0, 40, 1, [Slot(1, 8)] * 2),
        ("trainer=ddp", 0, 40, 1, [Slot(2, 1)] * 8),
        ("trainer=single", 4, 40, 1, [Slot(1, 4, (gpu,)) for gpu in "4567"]),
        ("trainer=ddp", 4, 40, 1, [Slot(4, 4, tuple("4567"))]),
        ("trainer.devices=2", 4, 40, 1, [Slot(2, 4, ("4", "5")), Slot(2, 4, ("6", "7"))]),
    ],
)
def test_shares(trainer, gpus, trainings, memory, slots):
    assert divide(config_of(trainer).trainer, gpus, trainings, memory) == slots


def test_more_ranks_than_gpus():
    with pytest.raises(UserError, match="has 4 GPUs"):
        divide(config_of("trainer.devices=8").trainer, 4, 1, 1)
