"""Shares a machine's GPUs, cores and memory among jobs."""

import os
from pathlib import Path
from typing import NamedTuple

import psutil
from joblib import cpu_count

from defect_lab.errors import UserError
from defect_lab.runs.job import TrainerSettings

_USABLE_MEMORY_SHARE = 0.85
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Slot(NamedTuple):
    """Room for one job."""

    ranks: int
    threads: int
    gpus: tuple[str, ...] = ()


def external_ranks() -> int | None:
    """The count of ranks on all nodes, if the user started this command with torchrun."""
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else None


def is_first_rank() -> bool:
    return external_ranks() is None or os.environ["RANK"] == "0"


def rank_count(trainer: TrainerSettings, gpus: int) -> int:
    return external_ranks() or (gpus or 2 if trainer.devices == "auto" else trainer.devices)


def divide(trainer: TrainerSettings, gpus: int, trainings: int, bytes_per_job: int) -> list[Slot]:
    """Goes by totals, not by what is free or finished, so a rerun gets the same threads."""
    if external_ranks():
        threads = max(cpu_count() // int(os.environ["LOCAL_WORLD_SIZE"]), 1)
        return [Slot(1, threads if trainer.threads == "auto" else trainer.threads)]
    ranks = rank_count(trainer, gpus)
    if 0 < gpus < ranks:
        raise UserError(f"trainer.devices is {ranks}, but this machine has {gpus} GPUs.")
    if trainer.jobs == "auto":
        least_threads = 1 if trainer.threads == "auto" else trainer.threads
        room = gpus // ranks if gpus else cpu_count() // (ranks * least_threads)
        jobs = min(room, int(memory() * _USABLE_MEMORY_SHARE // max(bytes_per_job, 1)))
    else:
        jobs = trainer.jobs
    jobs = max(min(jobs, trainings), 1)
    threads = (
        max(cpu_count() // (jobs * ranks), 1) if trainer.threads == "auto" else trainer.threads
    )
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = (visible.split(",") if visible else [str(index) for index in range(gpus)])[:gpus]
    shares = (range(job * ranks, (job + 1) * ranks) if gpus else () for job in range(jobs))
    return [Slot(ranks, threads, tuple(names[index % gpus] for index in share)) for share in shares]


def memory() -> int:
    limits = [Path(file).read_text().strip() for file in _CONTAINER_LIMITS if Path(file).exists()]
    return min(
        [psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdigit())]
    )
