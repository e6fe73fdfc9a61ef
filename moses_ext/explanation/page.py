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
from moses_ext.explanation.explaining import Entry, Explanation
from moses_ext.explanation.similarity import TrainingPair

Marks = Sequence[tuple[int, int]]

# A terminal would obey these; a corpus given with --tokenized keeps some of them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Scripts without spaces are compared character by character.
_UNIT = re.compile("[\u3000-\u9fff\uff00-\uffef]|[.,;:!?।]|[^\\s\u3000-\u9fff\uff00-\uffef.,;:!?।]+")


def to_html(explanation: Explanation) -> str:
    """The whole page."""
    from jinja2 import Environment, StrictUndefined

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("explain.html.j2").read_text("utf-8"))
    return template.render(
        explanation=explanation,
        translations=list(_translations(explanation)),
        columns=_context_columns(explanation),
        features=list(_features(explanation)),
        has_gaps=any("[X1]" in phrase.source for phrase in explanation.phrases),
        stretches=_stretches,
        use=lambda target: _use(explanation, target),
        number=_number,
        origins=_origins,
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
    entries = [_entry_row(number, entry) for number, entry in enumerate(explanation.entries, 1)]
    parts += _section("Best translations", _table(["entry", "score", "from", ""], entries))
    features = [
        [*map(Text, values), _text(f"{name} ({meaning})" if meaning else name)]
        for name, meaning, values in _features(explanation)
    ]
    parts += _section("Their features", _table([*map(str, range(1, len(entries) + 1)), ""], features))
    return Group(*parts)


def _entry_row(number: int, entry: Entry) -> list[Text]:
    text = _text(entry.text, style="bold" if entry.chosen else "")
    return [Text(str(number)), Text(f"{entry.score:.3f}"), Text("\n".join(_origins(entry))), text]


def _origins(entry: Entry) -> list[str]:
    return [f"decoder, rank {entry.decoder_rank}" if origin == "decoder" else origin for origin in entry.origins]


def _translations(explanation: Explanation) -> Iterator[tuple[str, str, str, Marks]]:
    """The rows of the paper's Table 2: label, text, language, and where the two translations differ."""
    yield "Source", explanation.source, explanation.src_lang, ()
    if explanation.without_context is None:
        yield "Translation", explanation.translation, explanation.tgt_lang, ()
    else:
        without, with_context = explanation.without_context, explanation.translation
        yield "Without context", without, explanation.tgt_lang, _differences(without, with_context)
        yield "With context", with_context, explanation.tgt_lang, _differences(with_context, without)
    if explanation.reference:
        yield "Reference", explanation.reference, explanation.tgt_lang, ()


def _differences(text: str, other: str) -> Marks:
    """The spans of characters in `text` that `other` lacks."""
    units = list(_UNIT.finditer(text))
    changes = SequenceMatcher(None, [unit[0] for unit in units], _UNIT.findall(other), autojunk=False).get_opcodes()
    spans = [(start, end) for kind, start, end, _, _ in changes if kind != "equal" and end > start]
    return [(units[start].start(), units[end - 1].end()) for start, end in spans]


def _stretches(text: str, marks: Marks) -> Iterator[tuple[str, bool]]:
    """All of `text` in pieces, each with whether it is marked."""
    done = 0
    for start, end in marks:
        yield from ((text[done:start], False), (text[start:end], True))
        done = end
    yield text[done:], False


def _context_columns(explanation: Explanation) -> list[str]:
    targets = [target for phrase in explanation.phrases for target in phrase.targets]
    return list(dict.fromkeys(name for target in targets for name in target.context))


def _features(explanation: Explanation) -> Iterator[tuple[str, str, list[str]]]:
    """Each feature's name, its meaning, and its value in each entry, or a dash where the entry lacks it."""
    values = [entry.features for entry in explanation.entries]
    for name in dict.fromkeys(name for own in sorted(values, key=len, reverse=True) for name in own):
        # Adding 0 turns -0.0 into 0.0.
        yield (
            name,
            explanation.meanings.get(name, ""),
            [f"{own[name] + 0:.2f}" if name in own else "-" for own in values],
        )


def _use(explanation: Explanation, target: Target) -> str:
    if explanation.without_context is None:
        return "used" if target.used_with_context else ""
    if target.used_with_context:
        return "both" if target.used_without_context else "with"
    return "without" if target.used_without_context else ""


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.0e}" if 0 < value < 0.0005 else f"{value:.3f}"


def _phrase(explanation: Explanation, phrase: Phrase) -> list[RenderableType]:
    if not phrase.targets:
        return _section(phrase.source, Text("Unknown: the table has no translation of this word.", "dim"))
    columns = _context_columns(explanation)
    rows = []
    for target in phrase.targets:
        values = [target.forward, target.inverse, *map(target.context.get, columns)]
        lines = [_text(target.text or "(nothing)", style="bold")]
        for pair in target.examples:
            cosine = "" if pair.cosine is None else f", cosine {_number(pair.cosine)}"
            lines += [Text(f"pair {pair.number}{cosine}", "dim"), _pair(pair)]
        cells = [Text(_use(explanation, target), "bold green"), *(Text(_number(value)) for value in values)]
        rows.append([*cells, Text(str(target.sentences)), Text("\n").join(lines)])
    headings = ["used", "p(e|f)", "p(f|e)", *(name.replace(" ", "\n") for name in columns), "pairs", ""]
    noun = "target" if phrase.competitors == 1 else "targets"
    count = f"{len(rows)} of {phrase.competitors} {noun}"
    return _section(f"{phrase.source}  ({count})", _table(headings, rows))


def _section(title: str, body: RenderableType) -> list[RenderableType]:
    return [Text(), _text(title, style="bold cyan"), Padding(body, (0, 0, 0, 2), expand=False)]


def _table(headings: Sequence[str], rows: Sequence[Sequence[Text]]) -> Table:
    table = Table(box=None, show_header=bool(headings), header_style="dim", pad_edge=False, padding=(0, 1))
    if headings:
        for heading in headings[:-1]:
            table.add_column(_lines(heading), justify="right", no_wrap=True)
    else:
        table.add_column(no_wrap=True)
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
