"""A document as LaTeX, for LuaLaTeX or XeLaTeX. Each table can be copied into a paper that loads booktabs."""

import re
from collections.abc import Iterable, Iterator

from moses_ext.experiment.report.document import Cell, Document, Listing, Table, printable, printable_lines

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        # After the \\ that ends a row, a bracket or star would be read as its argument.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}\allowbreak{}",
        "/": r"/\allowbreak{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\textquotedbl{}",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
    }
)
_LIGATURE = re.compile("-(?=-)|,(?=,)")
_PREAMBLE = r"""% For lualatex or xelatex. Sentences in other scripts need a font that has them: see \setmainfont.
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{fontspec,array,booktabs,longtable}
\setlength{\parindent}{0pt}
\setlength{\tabcolsep}{4pt}
\begin{document}
\raggedright"""
_LONGEST_UNWRAPPED, _LINE_CHARACTERS = 30, 110


def to_latex(document: Document) -> str:
    """A whole .tex file. Charts are left out."""
    lines = [_PREAMBLE, rf"{{\LARGE {_text(document.title)}\par}}\medskip", _text(document.summary)]
    for section in document.sections:
        lines += ["", rf"\section*{{{_text(section.title)}}}"]
        for block in section.blocks:
            if isinstance(block, Table):
                lines += ["", rf"\subsection*{{{_text(block.title)}}}", _text(block.caption), *_table(block)]
            elif isinstance(block, Listing):
                # Not verbatim, which a line of the text itself could end.
                listed = (rf"\mbox{{}}{_text(line)}\par" for line in printable_lines(block.text))
                lines += ["", rf"\subsection*{{{_text(block.title)}}}", r"{\small\ttfamily", *listed, "}"]
    return "\n".join([*lines, "", r"\end{document}", ""])


def _text(text: str) -> str:
    return _LIGATURE.sub(r"\g<0>\\/", printable(text).translate(_ESCAPES))


def _table(table: Table) -> Iterator[str]:
    yield rf"{{\small\begin{{longtable}}[l]{{{''.join(_columns(table))}}}"
    yield from (r"\toprule", _row(map(_text, table.columns)), r"\midrule\endhead")
    yield from (_row(map(_cell, row)) for row in table.rows)
    yield from (r"\bottomrule", r"\end{longtable}}")


def _columns(table: Table) -> Iterator[str]:
    """Columns of long text share the room that the others leave."""
    widths = [
        max([len(name), *(len(row[number].text) for row in table.rows)]) for number, name in enumerate(table.columns)
    ]
    wide = [width > _LONGEST_UNWRAPPED and number < table.first_number for number, width in enumerate(widths)]
    used = sum(width + 2 for width, wraps in zip(widths, wide, strict=True) if not wraps) / _LINE_CHARACTERS
    for number, wraps in enumerate(wide):
        if wraps:
            yield rf">{{\raggedright\arraybackslash}}p{{{max(0.95 - used, 0.3) / sum(wide):.2f}\linewidth}}"
        else:
            yield "r" if number >= table.first_number else "l"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    mark = rf"\textsuperscript{{{_text(cell.mark)}}}" if cell.mark else ""
    note = rf" {{\scriptsize({_text(cell.note)})}}" if cell.note else ""
    return _text(cell.text) + mark + note
