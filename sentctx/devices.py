"""Where torch computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from sentctx.errors import ContextError


def choose_device(name: str) -> torch.device:
    """`auto` is a CUDA GPU if there is one, else the CPU. Any other name is torch's, such as `cuda:1`."""
    name = name.strip().lower()
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:  # which one depends on torch's build
        cause = str(error).splitlines()[0][:80]
        raise ContextError(f"Cannot use the device {name!r} ({cause}). Try auto, cpu or cuda.") from None
    return torch.device(name)


@contextmanager
def one_thread() -> Iterator[None]:
    """Run torch on one thread, since its sums round differently for each thread count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
