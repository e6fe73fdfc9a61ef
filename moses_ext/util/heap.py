"""Nudges to how memory is managed."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def collect_cycles_seldom() -> None:
    """Imports and corpora make many objects and few cycles. At Python's default, looking for cycles slows both down."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def release_freed_memory() -> None:
    """To the system. glibc keeps whatever lies below a block that is still in use, and that can be most of it."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """For work that makes many small objects and no cycles. Python would else go through them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
