"""An explanation in the terminal, and as one HTML page that needs no other file and runs no script."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from importlib.resources import files

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from moses_ext.explanation.evidence import Phrase, Target
from moses_ext.explanation.explaining import Explanation
from moses_ext.explanation.similarity import TrainingPair

Marks = Sequence[tuple[int, int]]

# A terminal would obey these; a corpus given with --tokenized keeps some of them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Scripts without spaces are compared character by character.
_UNIT = re.compile("[\u3000-\u9fff\uff00-\uffef]|[.,;:!?।]|[^\\s\u3000-\u9fff\uff00-\uffef.,;:!?।]+")


def to_html(explanation: Explanation) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("explain.html.j2").read_text("utf-8"))
    return template.render(
        e=explanation,
        translations=list(_translations(explanation)),
        columns=_context_columns(explanation),
        features=list(_features(explanation)),
        has_gaps=any("[X1]" in phrase.source for phrase in explanation.phrases),
        stretches=_stretches,
        use=lambda target: _use(explanation, target),
        number=_number,
    )


def to_terminal(explanation: Explanation) -> RenderableType:
    """Text stands last in each row, since terminals disagree about the width of Devanagari."""
    parts: list[RenderableType] = [
        _table([], [[Text(label, "bold"), _text(text, marks)] for label, text, _, marks in _translations(explanation)]),
        *(_text(f"Note: {note}", style="dim") for note in explanation.notes),
    ]
    for phrase in explanation.phrases:
        parts += _phrase(explanation, phrase)
    for kind, pairs in explanation.neighbours.items():
        if pairs:
            rows = [[Text(_number(pair.cosine)), Text(str(pair.number)), _pair(pair)] for pair in pairs]
            parts += _section(f"Nearest training pairs ({kind})", _table(["cosine", "pair", ""], rows))
    entries = [
        [Text(str(n)), Text(f"{e.score:.3f}"), Text(str(e.decoder_rank)), _text(e.text, style="bold" * e.chosen)]
        for n, e in enumerate(explanation.entries, 1)
    ]
    parts += _section("Best translations", _table(["entry", "score", "decoder's rank", ""], entries))
    features = [
        [*(Text(f"{value:.2f}") for value in values), _text(f"{name} ({meaning})" if meaning else name)]
        for name, meaning, values in _features(explanation)
    ]
    parts += _section("Their features", _table([*map(str, range(1, len(entries) + 1)), ""], features))
    return Group(*parts)


def _translations(e: Explanation) -> Iterator[tuple[str, str, str, Marks]]:
    """The rows of the paper's Table 2: label, text, language, and where the two translations differ."""
    yield "Source", e.source, e.src_lang, ()
    if e.without_context is None:
        yield "Translation", e.translation, e.tgt_lang, ()
    else:
        yield "Without context", e.without_context, e.tgt_lang, _differences(e.without_context, e.translation)
        yield "With context", e.translation, e.tgt_lang, _differences(e.translation, e.without_context)
    if e.reference:
        yield "Reference", e.reference, e.tgt_lang, ()


def _differences(text: str, other: str) -> Marks:
    units = list(_UNIT.finditer(text))
    changes = SequenceMatcher(None, [unit[0] for unit in units], _UNIT.findall(other), autojunk=False).get_opcodes()
    return [(units[a].start(), units[b - 1].end()) for kind, a, b, _, _ in changes if kind != "equal" and b > a]


def _stretches(text: str, marks: Marks) -> Iterator[tuple[str, bool]]:
    done = 0
    for start, end in marks:
        yield from ((text[done:start], False), (text[start:end], True))
        done = end
    yield text[done:], False


def _context_columns(e: Explanation) -> list[str]:
    return list(dict.fromkeys(name for phrase in e.phrases for target in phrase.targets for name in target.context))


def _features(e: Explanation) -> Iterator[tuple[str, str, list[float]]]:
    for name in e.entries[0].features:
        yield name, e.meanings.get(name, ""), [entry.features[name] + 0 for entry in e.entries]


def _use(e: Explanation, target: Target) -> str:
    if e.without_context is None:
        return "used" * target.used_with_context
    return ("", "without", "with", "both")[2 * target.used_with_context + target.used_without_context]


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.0e}" if 0 < value < 0.0005 else f"{value:.3f}"


def _phrase(e: Explanation, phrase: Phrase) -> list[RenderableType]:
    if not phrase.targets:
        return _section(phrase.source, Text("Unknown: the table has no translation of this word.", "dim"))
    columns, rows = _context_columns(e), []
    for target in phrase.targets:
        values = [target.forward, target.inverse, *map(target.context.get, columns)]
        lines = [_text(target.text or "(nothing)", style="bold")]
        for pair in target.examples:
            cosine = "" if pair.cosine is None else f", cosine {_number(pair.cosine)}"
            lines += [Text(f"pair {pair.number}{cosine}", "dim"), _pair(pair)]
        cells = [Text(_use(e, target), "bold green"), *(Text(_number(value)) for value in values)]
        rows.append([*cells, Text(str(target.sentences)), Text("\n").join(lines)])
    headings = ["used", "p(e|f)", "p(f|e)", *(name.replace(" ", "\n") for name in columns), "pairs", ""]
    count = f"{len(rows)} of {phrase.competitors} target{'s' * (phrase.competitors != 1)}"
    return _section(f"{phrase.source}  ({count})", _table(headings, rows))


def _section(title: str, body: RenderableType) -> list[RenderableType]:
    return [Text(), _text(title, style="bold cyan"), Padding(body, (0, 0, 0, 2), expand=False)]


def _table(headings: Sequence[str], rows: Sequence[Sequence[Text]]) -> Table:
    table = Table(box=None, show_header=bool(headings), header_style="dim", pad_edge=False, padding=(0, 1))
    for heading in headings[:-1] if headings else [""]:
        table.add_column(_lines(heading), justify="right" if headings else "left", no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _lines(text: str) -> Text:
    return Text("\n").join(map(_text, text.split("\n")))


def _pair(pair: TrainingPair) -> Text:
    return Text("\n").join([_text(pair.source, pair.source_marks), _text(pair.target, pair.target_marks)])


def _text(text: str, marks: Marks = (), style: str = "") -> Text:
    """Never parsed as markup."""
    shown = Text(_CONTROLS.sub("\ufffd", text), style)
    for start, end in marks:
        shown.stylize("bold yellow", start, end)
    return shown
