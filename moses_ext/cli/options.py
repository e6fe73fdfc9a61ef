"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="The model's folder.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Threads to use.", show_default="all cores")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="Seed for everything left to chance.")]
Preset = Annotated[
    str | None,
    typer.Option(help="A recipe, under the other options: default, best, low-resource, costa-jussa-2014, huang-2015."),
]
Mbr = Annotated[bool | None, typer.Option(help="Choose by minimum Bayes risk.", show_default="where it helps on dev")]
TargetVariety = Annotated[
    str | None, typer.Option(help="Which script or region of the target to take from a WMT file, such as sr_Latn_RS.")
]
GlossaryFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Terms that must be used: TSV, CSV or TBX. One without a target stays as it is."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over this Dask scheduler's workers.")
]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user typed, which go on top of a preset."""
    return {name: value for name, value in options.items() if value is not None}
