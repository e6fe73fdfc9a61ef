"""Asks Moses for n-best lists, and reads what it printed."""

import os
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from moses_ext.decoders.moses.processes import Job
from moses_ext.ini.parsing import MosesIni
from tuning import NbestList, TuningError, read_nbest

_CHART_LISTS = "nbest"
_USUAL_FIELDS = 4
# Moses looks for distinct entries among 20 derivations for each. A short list's may all be one text, cut differently.
_MOSES_FACTOR, _FEWEST_DERIVATIONS = 20, 2000


def list_flags(ini: MosesIni, size: int) -> list[str]:
    """The chart decoder gets a file in its folder, since on standard output it rounds to three decimals."""
    path = _CHART_LISTS if ini.uses_chart else "-"
    flags = ["-n-best-list", path, str(size), "distinct", "-print-alignment-info-in-n-best"]
    if 1 < size < _FEWEST_DERIVATIONS / _MOSES_FACTOR and "n-best-factor" not in ini.sections:
        flags += ["-n-best-factor", str(_FEWEST_DERIVATIONS // size)]
    return flags if ini.uses_chart else [*flags, "-include-segmentation-in-n-best"]


def read_lists(
    job: Job, ini: MosesIni, sentences: int, names: tuple[str, ...], renamed: Mapping[str, str], log: Path
) -> list[tuple[NbestList, list[bytes]]]:
    """Each sentence's list with the columns `names`, and what follows the total in each of its lines.

    `renamed` has the columns that Moses prints under another name.
    """
    path = job.folder / _CHART_LISTS if ini.uses_chart else job.output
    lists = _whole_lists(job, path, sentences, log)
    printed = tuple(renamed.get(name, name) for name in names)
    if missing := [name for name in printed if name not in lists[0].names]:
        raise job.failure(f"printed no values for {', '.join(missing)}.", log)
    with path.open("rb") as file:
        further = (b"".join(line.split(b"|||", _USUAL_FIELDS)[_USUAL_FIELDS:]) for line in file if not line.isspace())
        return [
            (
                NbestList(nbest.hypotheses, nbest.columns(printed), nbest.totals, names),
                list(islice(further, len(nbest))),
            )
            for nbest in lists
        ]


def _whole_lists(job: Job, path: Path, sentences: int, log: Path) -> list[NbestList]:
    try:
        lists = list(read_nbest(path)) if path.exists() and path.stat().st_size else []
    except TuningError as error:
        reason = str(error).removeprefix(f"{path}, ")
        raise job.failure(f"printed n-best lists that cannot be read ({reason})", log) from None
    if len(lists) != sentences:
        raise job.failure(f"printed translations for {len(lists)} of {sentences} sentences.", log)
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        if file.read() != b"\n":
            raise job.failure("ended its output in the middle of a line.", log)
    return lists
