"""The inline codes of TMX and XLIFF, as literals in the text.

A code that holds a tag or a placeholder becomes just that. Any other becomes `<x1/>`, or `<g1>` and `</g1>` for a
pair, with the same number in the source and in its translation.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import count

from moses_ext.text.corpora.pairs import Wording

_LITERALS = re.compile(
    r"""(?:\s*+(?:
        </?[A-Za-z][^<>]*+> | &\#?\w++;                          # markup
      | %\w++%(?!\w) | %(?:\(\w++\)|\d++\$)?[-+\#'.*\d]*+[hlLqjzt]*[A-Za-z@] | %L?\d++   # printf, Qt
      | \{\{[^{}]++\}\} | [$%\#]?\{\s*+\$?\w[^{}<>\\]*+\}        # braces
      | \$\w++ | \$\(\w++\)
    ))++\s*+""",
    re.VERBOSE,
)


@dataclass(eq=False)
class Code:
    """A code that stands alone, or both halves of a pair."""

    id: str | None
    """What the file calls it in both languages, if anything."""
    contents: list[str]
    """The original document's code for each half; empty where the file leaves it out."""

    def is_usable(self) -> bool:
        return all(content.isspace() or _LITERALS.fullmatch(content) for content in self.contents)


class Segment:
    """Text and codes, in the order in which they are added."""

    def __init__(self) -> None:
        self.codes: list[Code] = []
        self._pieces: list[str | tuple[Code, int]] = []
        self._open: dict[object, Code] = {}

    def add_text(self, text: str | None) -> None:
        self._pieces.append(text or "")

    def add_code(self, id: str | None, content: str) -> None:
        self.codes.append(Code(id, [content]))
        self._pieces.append((self.codes[-1], 0))

    def open_pair(self, key: object, id: str | None, content: str) -> None:
        """It stands alone until `close_pair` is called with the same `key`."""
        self.add_code(id, content)
        self._open[key] = self.codes[-1]

    def close_pair(self, key: object, content: str) -> None:
        if code := self._open.pop(key, None):
            code.contents.append(content)
            self._pieces.append((code, 1))
        else:
            self.add_code(None, content)

    def written_codes(self, literals: dict[Code, list[str]]) -> list[str]:
        return [literals[piece[0]][piece[1]] for piece in self._pieces if not isinstance(piece, str)]

    def text(self, literals: dict[Code, list[str]]) -> str:
        written = (piece if isinstance(piece, str) else literals[piece[0]][piece[1]] for piece in self._pieces)
        return "".join(written)


def with_literals(source: Segment, target: Segment) -> Wording:
    literals = literals_of(source, target)
    return Wording(source.text(literals), target.text(literals))


def literals_of(source: Segment, target: Segment) -> dict[Code, list[str]]:
    """What stands for each half of each code."""
    literals: dict[Code, list[str]] = {}
    numbers = count(1)
    partners = _partners(source.codes, target.codes)
    for code in (*source.codes, *target.codes):
        partner = partners.get(code)
        if partner and not (partner.is_usable() and code.is_usable()):
            literals[code] = literals[partner]
        elif code.is_usable():
            literals[code] = code.contents
        else:
            number = next(numbers)
            literals[code] = [f"<x{number}/>"] if len(code.contents) == 1 else [f"<g{number}>", f"</g{number}>"]
    return literals


def _partners(source: Sequence[Code], target: Sequence[Code]) -> dict[Code, Code]:
    """The source's code for each of the target's that has one: by id, else by content, else in order."""
    partners: dict[Code, Code] = {}

    def pair_off(key: Callable[[Code], Hashable]) -> None:
        taken = set(partners.values())
        waiting: defaultdict[Hashable, deque[Code]] = defaultdict(deque)
        for code in source:
            if code not in taken and key(code):
                waiting[len(code.contents), key(code)].append(code)
        for code in target:
            if code not in partners and (candidates := waiting[len(code.contents), key(code)]):
                partners[code] = candidates.popleft()

    if source and target:
        pair_off(lambda code: code.id)
        pair_off(lambda code: tuple(code.contents))
        pair_off(lambda code: not code.is_usable())
    return partners
