"""Reads Moses's phrase, rule, glue and reordering tables."""

import math
import re
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.native._core import ReorderingTable, TextTable
from moses_ext.text.blocks import feeding
from moses_ext.text.reading import iter_blocks, iter_lines

# By source side, in the order in which the decoder takes them.
_GLUE_RULES = {
    "<s> [X]": "<s> [S] ||| 1 ||| 0-0",
    "[X][S] </s> [X]": "[X][S] </s> [S] ||| 1 ||| 0-0 1-1",
    "[X][S] [X][X] [X]": "[X][S] [X][X] [S] ||| 2.718 ||| 0-0 1-1",
}
_FIRST_FIELDS = re.compile(rb"(?m)^((?:[^|\n]*\|\|\|){2}[^|\n]*)\|.*")
GLUE_GRAMMAR = "".join(f"{source} ||| {rest}\n" for source, rest in _GLUE_RULES.items())


def existing_file(path: Path) -> Path:
    """Moses's training script names a table without the .gz that the file has."""
    zipped = Path(f"{path}.gz")
    return zipped if not path.exists() and zipped.exists() else path


def read_table(path: Path, width: int, hierarchical: bool) -> TextTable:
    """A phrase or rule table with `width` scores a line. A faulty line is an InputError that names it."""
    with feeding(TextTable(width, hierarchical), existing_file(path)) as table:
        table.finish()
        return table


def read_pairs(path: Path, width: int, hierarchical: bool) -> TextTable:
    """As `read_table`, but a phrase table may have sparse features: Moses reads those from the file itself."""
    if hierarchical:
        return read_table(path, width, hierarchical)
    table = TextTable(width, hierarchical)
    try:
        for block in iter_blocks(existing_file(path)):
            table.feed(_FIRST_FIELDS.sub(rb"\1", block))
    except ValueError as error:
        raise InputError(f"{path}, {error}.") from None
    table.finish()
    return table


def read_reordering(path: Path) -> ReorderingTable:
    with feeding(ReorderingTable(), existing_file(path)) as table:
        return table


def is_glue_grammar(path: Path) -> bool:
    first = next((line for line in iter_lines(existing_file(path)) if line.strip()), "")
    return " ".join(first.partition("|||")[0].split()) in _GLUE_RULES


def read_glue(path: Path | None, width: int) -> list[list[float]]:
    """The log scores of the start, end and joining rules; Moses's usual ones without a path."""
    lines = iter_lines(existing_file(path)) if path else GLUE_GRAMMAR.split("\n")
    scores = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        fields = [" ".join(field.split()) for field in line.split("|||")]
        source, target, values = [*fields, "", ""][:3]
        if not _GLUE_RULES.get(source, "").startswith(f"{target} |||"):
            raise InputError(f"{path}, line {number}: not one of Moses's three glue rules. Decode with Moses.")
        try:
            scores[source] = [math.log(float(value)) for value in values.split()]
        except ValueError:
            scores[source] = []
        if len(scores[source]) != width or not all(map(math.isfinite, scores[source])):
            raise InputError(f"{path}, line {number}: expected {width} positive score(s), not {values!r}.")
    if missing := [source for source in _GLUE_RULES if source not in scores]:
        raise InputError(f"{path} lacks the glue rule for {missing[0]}.")
    return [scores[source] for source in _GLUE_RULES]
