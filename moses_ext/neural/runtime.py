"""Torch's device and threads, chosen for a block of work and put back after it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from moses_ext.errors import InputError


def find_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    usable = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name not in usable and f"{name}:0" not in usable:
        raise InputError(f"torch finds no device '{name}' here: choose from auto, {', '.join(usable)}")
    return torch.device(name)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """OpenMP keeps this number for each calling thread, so callers do not disturb each other."""
    before = torch.get_num_threads()
    if before != count:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if before != count:
            torch.set_num_threads(before)


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Adam's moments for rare pieces decay into denormal numbers, on which a CPU is very slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
