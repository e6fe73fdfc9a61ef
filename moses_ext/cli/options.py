"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="The model's folder.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Threads to use.", show_default="all cores")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seed for everything left to chance.")]
