"""`moses-ext run`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import moses_ext
from moses_ext.cli.decoding import with_decoder_options
from moses_ext.cli.streams import print_lines
from moses_ext.errors import InputError

if TYPE_CHECKING:
    from moses_ext import DecoderOptions


@with_decoder_options
def run(
    options: "DecoderOptions",
    experiment: Annotated[Path, typer.Argument(metavar="EXPERIMENT.toml", help="Corpora, systems and seeds.")],
    out: Annotated[
        Path | None, typer.Option(help="The folder for the steps and the report.", show_default="runs/EXPERIMENT")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Set a variable of the file, or a dotted key. Repeats."),
    ] = None,
    system: Annotated[list[str] | None, typer.Option(help="Run and report only this system. Repeats.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the file, and list the steps to do.")] = False,
) -> None:
    """Take an experiment from its corpora to a report, skipping the steps that are done."""
    variables = {}
    for assignment in assignments or ():
        name, equals, variables[name] = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: write NAME=VALUE.")
    result = moses_ext.run_experiment(
        experiment, out, options, variables=variables, systems=system or (), dry_run=dry_run
    )
    print_lines(result.steps if dry_run else [str(result.report)])


COMMANDS: tuple[Callable[..., None], ...] = (run,)
