"""`moses-ext decode`."""

import sys
from typing import Any

import typer

from moses_ext.cli.repeats import warn_of_repeated_flags
from moses_ext.cli.streams import standard_input

MOSES_FLAGS: dict[str, Any] = {"allow_extra_args": True, "ignore_unknown_options": True}


def decode(context: typer.Context) -> None:
    """Run the embedded decoder on Moses's own files, under Moses's own flags: decode -f moses.ini < input."""
    from moses_ext.decoders.command import decode

    warn_of_repeated_flags(context.args)
    decode(context.args, standard_input(), sys.stdout.buffer)
