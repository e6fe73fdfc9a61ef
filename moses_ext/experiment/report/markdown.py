"""A document as GitHub's Markdown."""

import re
from collections.abc import Iterable, Iterator

from moses_ext.experiment.report.document import Cell, Document, Listing, Table, printable, printable_lines

# A backslash makes any ASCII punctuation plain. These are all that can start markup inside a line, a bare link too.
_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def to_markdown(document: Document) -> str:
    """The whole file. Charts are left out."""
    parts = [f"# {_text(document.title)}", f"*{_text(document.summary)}*"]
    for section in document.sections:
        parts.append(f"## {_text(section.title)}")
        for block in section.blocks:
            if isinstance(block, Table):
                parts += [f"### {_text(block.title)}", "\n".join(_table(block)), _text(block.caption)]
            elif isinstance(block, Listing):
                fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", block.text))])
                parts += [f"### {_text(block.title)}", "\n".join([fence, *printable_lines(block.text), fence])]
    return "\n\n".join(parts) + "\n"


def _text(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text).strip())


def _table(table: Table) -> Iterator[str]:
    yield _row(map(_text, table.columns))
    yield _row("---:" if number >= table.first_number else "---" for number in range(len(table.columns)))
    yield from (_row(map(_cell, row)) for row in table.rows)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    note = f" ({_text(cell.note)})" if cell.note else ""
    return _text(cell.text) + cell.mark + note
