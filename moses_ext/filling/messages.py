"""Translates the messages of a program's file, so that each keeps what its format needs."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from moses_ext.text.layout import Layout
from moses_ext.translation.choice import Choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.result import Result
from moses_ext.translation.stored import stored_translation
from moses_ext.translation.translator import translate_numbered
from moses_ext.util.progress import track

_FEWEST_RUNNERS_UP = 20
_NOTHING = re.compile(r"(?!)")


@dataclass(frozen=True)
class Syntax:
    """What must come through a translation."""

    codes: re.Pattern[str] = _NOTHING
    """Also matches a character that would be taken for the start of one. It has no groups."""
    agree: Callable[[Sequence[str], Sequence[str]], bool] = lambda source, target: Counter(source) == Counter(target)
    """Given the codes of a source and of its translation."""

    def allows(self, source: str, translation: str) -> bool:
        return bool(translation.strip()) and self.agree(self.codes.findall(source), self.codes.findall(translation))


class Message(NamedTuple):
    text: str
    line: int
    syntax: Syntax


class MessageTranslator:
    def __init__(self, engine: Engine, choice: Choice, name: str) -> None:
        self.engine, self._choice, self._name = engine, replace(choice, text_only=True), name
        self.from_memory = self.by_machine = 0

    def stored(self, text: str, context: str | None = None, things: int | None = None) -> str | None:
        stored = stored_translation(self.engine, self._choice, text, context, things)
        return stored.text if stored else None

    def translate(self, messages: Sequence[Message], stored: Sequence[str | None]) -> list[str]:
        """Each message's `stored` translation where it has one, and else one that its syntax allows."""
        lacking = [message for message, text in zip(messages, stored, strict=True) if text is None]
        self.by_machine += len(lacking)
        self.from_memory += len(messages) - len(lacking)
        layouts = [Layout(message.text) for message in lacking]
        pieces = [_pieces_of(message, layout) for message, layout in zip(lacking, layouts, strict=True)]
        translations = iter(self._sound([piece for own in pieces for piece in own]))
        made = (layout.filled([next(translations) for _ in own]) for layout, own in zip(layouts, pieces, strict=True))
        return [next(made) if text is None else text for text in stored]

    def _sound(self, pieces: Sequence[Message]) -> list[str]:
        """The chosen translation, else the best runner-up that will do, else the text between the codes bit by bit."""
        choice = self._choice
        with_runners_up = replace(
            choice, nbest=max(choice.nbest, _FEWEST_RUNNERS_UP), keeps_runners_up=True, text_only=False
        )
        texts: dict[int, str] = {}
        for attempt in (choice, with_runners_up):
            rows = [row for row in range(len(pieces)) if row not in texts]
            for row, result in zip(rows, self._results([pieces[row] for row in rows], attempt), strict=True):
                source, _, syntax = pieces[row]
                if sound := [own.text for own in (result, *result.runners_up) if syntax.allows(source, own.text)]:
                    texts[row] = sound[0]
        return [texts.get(row) or self._around_codes(piece) for row, piece in enumerate(pieces)]

    def _around_codes(self, piece: Message) -> str:
        text, line, syntax = piece
        parts = re.split(rf"((?:\s*(?:{syntax.codes.pattern}))+\s*)", text)
        results = self._results([Message(part, line, syntax) for part in parts[::2]], self._choice)
        parts[::2] = [syntax.codes.sub("", result.text) for result in results]
        joined = "".join(parts)
        return joined if syntax.allows(text, joined) else text

    def _results(self, pieces: Sequence[Message], choice: Choice) -> list[Result]:
        numbered = [(piece.line, piece.text) for piece in pieces]
        return list(track(translate_numbered(self.engine, choice, numbered, self._name), "Translating", len(pieces)))


def _pieces_of(message: Message, layout: Layout) -> list[Message]:
    """Where several pieces have codes, each keeps them as they are, since the whole must be numbered alike."""
    syntax = message.syntax
    if sum(bool(syntax.codes.search(piece)) for piece in layout.pieces) > 1:
        syntax = Syntax(syntax.codes, lambda source, target: source == target)
    return [Message(piece, message.line, syntax) for piece in layout.pieces]
