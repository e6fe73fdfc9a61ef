"""Progress on standard error: bars on a terminal, one line per finished step elsewhere."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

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
    )


def _is_watched() -> bool:
    """A program that has not asked for our log gets no bars either. Without them, rich need not be loaded."""
    return sys.stderr is not None and sys.stderr.isatty() and log.isEnabledFor(logging.INFO)


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[Callable[[], None]]:
    bars = _bars()
    with _bars_lock:
        task = bars.add_task(description, total=total)
        bars.start()
    try:
        yield partial(bars.advance, task)
    finally:
        with _bars_lock:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()


@contextmanager
def step(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show a bar while the block runs, and give it a way to advance. Steps may nest, and may run on several threads."""
    started = time.monotonic()
    with _bar(description, total) if _is_watched() else nullcontext(lambda: None) as advance:
        yield advance
    if (seconds := time.monotonic() - started) >= _SHORTEST_LOGGED_SECONDS:
        log.info("%s: %.1f s", description, seconds)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a progress bar. `sentctx` and `tuning` take this function as `track`."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with step(description, total) as advance:
        for item in items:
            yield item
            advance()


class ConsoleHandler(logging.Handler):
    """Prints log lines above the bars."""

    def emit(self, record: logging.LogRecord) -> None:
        line = ("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        if _is_watched():
            console().print(line)
        else:
            print(line, file=sys.stderr, flush=True)
