"""Progress on standard error: bars on a terminal, one line per finished step elsewhere."""

import logging
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress, TaskID

T = TypeVar("T")
log = logging.getLogger("moses_ext")
_bars_lock = Lock()
_SHORTEST_LOGGED_SECONDS = 1.0


@cache
def console() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@cache
def _bars() -> "Progress":
    from rich import progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console(),
        transient=True,
        redirect_stdout=False,
        # A program that has not asked for our log gets no bars either.
        disable=not (console().is_terminal and log.isEnabledFor(logging.INFO)),
    )


@contextmanager
def step(description: str, total: int | None = None) -> Iterator["TaskID"]:
    """Show a bar while the block runs. Steps may nest, and may run on several threads."""
    bars, started = _bars(), time.monotonic()
    with _bars_lock:
        task = bars.add_task(description, total=total)
        bars.start()
    try:
        yield task
    finally:
        with _bars_lock:
            bars.remove_task(task)
            if not bars.tasks and not bars.disable:
                bars.stop()
    if (seconds := time.monotonic() - started) >= _SHORTEST_LOGGED_SECONDS:
        log.info("%s: %.1f s", description, seconds)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a progress bar. `sentctx` and `tuning` take this function as `track`."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with step(description, total) as task:
        for item in items:
            yield item
            _bars().advance(task)


class ConsoleHandler(logging.Handler):
    """Prints log lines above the bars."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        console().print(prefix + record.getMessage())
