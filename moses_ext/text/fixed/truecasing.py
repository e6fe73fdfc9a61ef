"""Applying a model made by Moses's train-truecaser.perl, as its truecase.perl does."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.text.reading import open_whole

_SENTENCE_ENDS = frozenset(".:?!")
_BEFORE_FIRST_WORD = frozenset(["(", "&apos;", "&quot;", "&#91;", "&#93;"])
_COUNT = re.compile(r"\(\d+(\.\d+)?(/\d+(\.\d+)?)?\)")


class Truecaser:
    def __init__(self, model: Path) -> None:
        self._usual: dict[str, str] = {}
        self._seen: set[str] = set()
        with open_whole(model) as file:
            self._read(file.lines(), model)

    def _read(self, lines: Iterable[str], model: Path) -> None:
        for number, line in enumerate(lines, 1):
            if not (fields := line.split()):
                continue
            if not _COUNT.fullmatch(fields[-1]):
                raise InputError(
                    f"{model}, line {number}: not a Moses truecasing model, whose lines read "
                    "like 'the (90/100) The (10)'. Give the file that train-truecaser.perl wrote."
                )
            self._usual[fields[0].lower()] = fields[0]
            self._seen.update(fields[::2])

    def apply(self, tokens: Sequence[str]) -> list[str]:
        """The first word of a sentence, and any spelling not seen in training, take the usual spelling."""
        result = []
        at_start = True
        for token in tokens:
            stays = token in self._seen and not at_start
            result.append(token if stays else self._usual.get(token.lower(), token))
            at_start = token in _SENTENCE_ENDS or (at_start and token in _BEFORE_FIRST_WORD)
        return result
