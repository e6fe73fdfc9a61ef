"""Keyboard accelerators of a program's labels: `_File`, `Save &As`, `ファイル(_F)`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from moses_ext.text.learned.breaks import is_unspaced
from moses_ext.text.learned.lines import Word
from moses_ext.text.learned.literals import LITERAL

_APPENDED = re.compile(r" ?\(([_&])([A-Za-z0-9])\)")
_MARKED_WORD = re.compile(r"(?<![\w&])([^\W_]{0,40})([_&])([^\W_]{1,40})(?![\w&])")
_MOST_WORDS = 10


@dataclass(frozen=True)
class Accelerator:
    marker: str
    key: str
    plain_line: str
    """The line without it."""
    marked_word: str = ""
    """Empty for one that is appended in brackets."""

    @property
    def plain_word(self) -> str:
        return self.marked_word.replace(self.marker, "")

    @property
    def is_certain(self) -> bool:
        """An underscore may be an identifier's, and an ampersand inside a word a name's, as in AT&T."""
        return not self.marked_word or self.marked_word.startswith("&")


def possible_accelerator(line: str) -> Accelerator | None:
    """The one marker of a short line that stands before a letter, outside its literals."""
    if ("_" not in line and "&" not in line) or line.count(" ") >= _MOST_WORDS:
        return None
    masked = LITERAL.sub(lambda literal: "\0" * len(literal[0]), line)
    if appended := _APPENDED.search(masked):
        return Accelerator(appended[1], appended[2], line[: appended.start()] + line[appended.end() :])
    marked = list(_MARKED_WORD.finditer(masked))
    if len(marked) > 1:  # the others may be identifiers
        marked = [word for word in marked if (word[1] or word[3])[0].isupper()]
    if len(marked) != 1 or (marked[0][1].isupper() and marked[0][0].isupper() and marked[0][2] == "&"):
        return None
    place = marked[0].start(2)
    return Accelerator(line[place], line[place + 1], line[:place] + line[place + 1 :], marked[0][0])


def accelerator_of_input(line: str, is_known: Callable[[str], bool]) -> Accelerator | None:
    """`is_known` tells whether the corpus has a word."""
    found = possible_accelerator(line)
    if found is None or found.is_certain:
        return found
    return found if is_known(found.plain_word) and not is_known(found.marked_word) else None


def accelerators_of_pair(source: str, target: str) -> tuple[Accelerator | None, Accelerator | None]:
    """An identifier is the same in both, while a label's marked word is translated, or has a capital."""
    given, written = possible_accelerator(source), possible_accelerator(target)
    if given and written and given.marker == written.marker:
        is_identifier = given.marked_word == written.marked_word and not given.plain_word[:1].isupper()
        if not is_identifier:
            return given, written
    return given if given and given.is_certain else None, written if written and written.is_certain else None


def add_accelerator(words: list[Word], accelerator: Accelerator, marked: Sequence[int], appended: bool | None) -> None:
    """Put it on the same letter if there is one, and else on the translation of the `marked` source words.

    `appended` says whether the target corpus appends it in brackets; None if it has no accelerators.
    """
    lettered = [word for word in words if not word.kind and any(map(str.isalnum, word.text))]
    if appended is None:
        appended = any(is_unspaced(word.text[0]) for word in lettered)
    if appended or not lettered:
        content = [position for position, word in enumerate(words) if word.kind or word in lettered]
        text = f"({accelerator.marker}{accelerator.key.upper()})"
        words.insert(content[-1] + 1 if content else len(words), Word(text, text))
        return
    by_preference = sorted(lettered, key=lambda word: set(marked).isdisjoint(word.sources))
    places = [
        (word, place)
        for word in by_preference
        for place, letter in enumerate(word.text)
        if letter.lower() == accelerator.key.lower()
    ]
    first = by_preference[0]
    word, place = places[0] if places else (first, next(at for at, letter in enumerate(first.text) if letter.isalnum()))
    word.text = word.text[:place] + accelerator.marker + word.text[place:]
