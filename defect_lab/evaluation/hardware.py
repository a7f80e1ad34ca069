"""The device that computes, and the precision that suits it."""

import platform
import re
from pathlib import Path

import torch

from defect_lab.errors import UserError
from defect_lab.text import count_of


def choose_device(accelerator: str) -> torch.device:
    if accelerator == "gpu" and not torch.cuda.is_available():
        raise UserError("trainer.accelerator is gpu, but torch finds no CUDA device here.")
    return torch.device("cuda" if accelerator != "cpu" and torch.cuda.is_available() else "cpu")


def choose_precision(precision: str, device: torch.device) -> str:
    """Mixed precision only where the hardware has it natively: emulated, it is slower."""
    if precision == "float16" and device.type == "cpu":
        raise UserError("trainer.precision=float16 needs a GPU. Use bfloat16 or float32.")
    if precision != "auto":
        return precision
    if device.type == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"


def autocast(precision: str, device: torch.device) -> torch.autocast:
    dtype = torch.float16 if precision == "float16" else torch.bfloat16
    return torch.autocast(device.type, dtype, enabled=precision != "float32")


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return describe_processor(torch.get_num_threads())


def describe_processor(threads: int) -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else platform.machine()}, {count_of(threads, 'thread')}"
