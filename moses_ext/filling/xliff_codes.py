"""An XLIFF source as text in which each inline code is a literal, and a translation of that text as a target."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import count
from typing import Any

from moses_ext.filling.messages import Syntax
from moses_ext.text.corpora.xml_files import local_name
from moses_ext.text.markup import fit_for_xml

# These stand for a word, and may move as one. Every other lone code is half of a pair, and keeps its order.
_PLACEHOLDERS = ("ph", "x", "cp", "mrk")


class CodedText:
    def __init__(self, source: Any) -> None:
        plain = "".join(source.itertext())
        self._numbers = (number for number in count(1) if not re.search(rf"[<{{/][gx]{number}[/>}}]", plain))
        self._elements: dict[str, Any] = {}
        """By the literal that opens it, or that stands for all of it."""
        self._literals: list[str] = []
        self.text = "".join(self._pieces(source))
        codes = "|".join(map(re.escape, self._literals))
        self.syntax = Syntax(re.compile(codes), _agree) if codes else Syntax()

    def _pieces(self, element: Any) -> Iterator[str]:
        yield element.text or ""
        for child in element:
            if not isinstance(child.tag, str):  # a comment
                pass
            elif _has_text_to_translate(child):
                number = next(self._numbers)
                yield self._literal(f"<g{number}>", child)
                yield from self._pieces(child)
                yield self._literal(f"</g{number}>", None)
            else:
                number = next(self._numbers)
                yield self._literal(f"{{x{number}}}" if local_name(child) in _PLACEHOLDERS else f"<x{number}/>", child)
            yield child.tail or ""

    def _literal(self, literal: str, element: Any) -> str:
        self._literals.append(literal)
        self._elements[literal] = element
        return literal

    def from_memory(self, stored: str, literals: Sequence[str]) -> str | None:
        """A stored translation with this text's literals for the memory's, which come in the source's order."""
        if len(literals) != len(self._literals) or not all(map(str.strip, literals)):
            return None
        waiting: dict[str, list[str]] = {}
        for theirs, own in zip(literals, self._literals, strict=True):
            waiting.setdefault(theirs, []).append(own)
        if any(stored.count(theirs) != len(own) for theirs, own in waiting.items()):
            return None
        if waiting:
            stored = re.sub("|".join(map(re.escape, waiting)), lambda theirs: waiting[theirs[0]].pop(0), stored)
        return stored if self.syntax.allows(self.text, stored) else None

    def write(self, translation: str, target: Any) -> None:
        """Give the empty element `target` the text and copies of the codes."""
        parts = re.split(f"({self.syntax.codes.pattern})", fit_for_xml(translation))
        target.text, parent = parts[0], target
        for literal, text in zip(parts[1::2], parts[2::2], strict=True):
            original = self._elements[literal]
            if original is None:
                parent.tail, parent = text, parent.getparent()
            elif literal.startswith("<g"):
                parent.append(parent.makeelement(original.tag, original.attrib))
                parent = parent[-1]
                parent.text = text
            else:
                parent.append(deepcopy(original))
                parent[-1].tail = text


def _has_text_to_translate(code: Any) -> bool:
    is_protected = code.get("translate") == "no" or code.get("mtype") == "protected"
    return local_name(code) in ("g", "pc", "mrk") and not is_protected


def _agree(source: Sequence[str], target: Sequence[str]) -> bool:
    """Tags may move, as long as they still nest, and lone halves keep their order."""
    if Counter(source) != Counter(target) or _halves(source) != _halves(target):
        return False
    return _unmatched(source) == _unmatched(target)


def _halves(literals: Sequence[str]) -> list[str]:
    return [literal for literal in literals if literal.startswith("<x")]


def _unmatched(literals: Sequence[str]) -> list[str]:
    left: list[str] = []
    for literal in literals:
        if left and literal == left[-1].replace("<", "</"):
            left.pop()
        elif literal.startswith(("<g", "</g")):
            left.append(literal)
    return left
