"""The `moses-ext` program. Each command is a thin shell over a public function."""

import atexit
import gc
import logging
import signal
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

from moses_ext.cli import (
    combine,
    decode,
    evaluate,
    explain,
    fit,
    memory,
    moses,
    rerank,
    run,
    train,
    translate,
    tune,
    verify,
)
from moses_ext.cli.repeats import RepeatCheckingCommand
from moses_ext.cli.streams import stand_in_for_closed_streams
from moses_ext.errors import MosesExtError
from moses_ext.util.heap import collect_cycles_seldom
from moses_ext.util.progress import ConsoleHandler

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

_COMMANDS: tuple[Callable[..., None], ...] = (
    train.train,
    train.add,
    train.add_neural,
    tune.tune,
    verify.verify,
    translate.translate,
    translate.submit,
    *memory.COMMANDS,
    combine.combine,
    evaluate.evaluate,
    fit.fit,
    rerank.rerank,
    *moses.COMMANDS,
    *explain.COMMANDS,
    *run.COMMANDS,
)
for command in _COMMANDS:
    app.command(cls=RepeatCheckingCommand)(command)
app.command(context_settings=decode.MOSES_FLAGS)(decode.decode)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"moses-ext {version('moses-ext')}")
        raise typer.Exit


@app.callback()
def _program(
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show only warnings and errors.")] = False,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Source-context phrase tables and a non-linear tuner for Moses."""
    for name in ("moses_ext", "sentctx", "tuning"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [ConsoleHandler()], False
        logger.setLevel(logging.WARNING if quiet else logging.INFO)


def _fail(message: object) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(1)


def main() -> None:
    # Leaving through an exception lets every `finally` stop its processes and remove its files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    stand_in_for_closed_streams()
    collect_cycles_seldom()
    atexit.register(gc.freeze)  # spares Python's last search for cycles, a seventh of a one-line translation
    try:
        app(prog_name="moses-ext")
    except MosesExtError as error:
        _fail(error)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else error)
    except MemoryError:
        _fail("Out of memory. Use fewer --threads, or a smaller corpus or list size.")
    except ValueError as error:
        from sentctx import ContextError
        from tuning import TuningError

        if not isinstance(error, ContextError | TuningError):
            raise
        _fail(error)
