"""`moses-ext combine`."""

from pathlib import Path
from typing import Annotated

import typer

from moses_ext.cli.options import Threads
from moses_ext.cli.streams import print_lines


def combine(
    systems: Annotated[
        list[Path],
        typer.Argument(
            metavar="SYSTEM", help="Each system's translations, or its n-best lists in Moses's layout. The best first."
        ),
    ],
    metric: Annotated[str, typer.Option(help="How translations are compared: chrf, chrf++ or bleu.")] = "chrf",
    threads: Threads = None,
) -> None:
    """Print, for each line, the translation that agrees most with those of several systems."""
    from moses_ext.translation.combining import combine_files

    print_lines(combine_files(systems, metric, threads))
