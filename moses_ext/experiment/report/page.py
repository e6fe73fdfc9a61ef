"""A document as one HTML page that needs no other file and runs no script."""

from difflib import SequenceMatcher

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from moses_ext.experiment.report.curves import draw, line_style
from moses_ext.experiment.report.document import Cell, Chart, Document, Table, printable, printable_lines
from moses_ext.text.languages import language_tag


def to_html(document: Document) -> str:
    """The whole page, with its charts drawn into it."""
    environment = Environment(
        loader=PackageLoader("moses_ext.experiment", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.tests |= {"table": lambda b: isinstance(b, Table), "chart": lambda b: isinstance(b, Chart)}
    return environment.get_template("experiment.html.j2").render(
        document=document,
        draw=lambda chart, name: Markup(draw(chart.curves, chart.metric, name)),
        line_style=line_style,
        language_tag=language_tag,
        lines=printable_lines,
        pieces=_pieces,
    )


def _pieces(cell: Cell) -> list[tuple[str, bool]]:
    """The cell's text in runs, each with whether it differs from the sentence that it is set against."""
    if cell.against is None:
        return [(cell.text, False)]
    # Text without spaces is compared by character.
    space = " " if " " in cell.text + cell.against else ""
    units, other_units = (text.split(" ") if space else list(text) for text in (cell.text, cell.against))
    pieces = []
    for kind, start, end, _, _ in SequenceMatcher(None, units, other_units).get_opcodes():
        if start < end:
            if start:
                pieces.append((space, False))
            pieces.append((space.join(units[start:end]), kind != "equal"))
    return pieces
