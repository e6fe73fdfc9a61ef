"""ICU MessageFormat's choices, such as `{count, plural, one {# page} other {# pages}}`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_HEAD = re.compile(r"\{\s*\w{1,80}\s*,\s*(plural|select|selectordinal)\s*,(?:\s*offset:\s*\d+)?")
_BRANCH = re.compile(r"\s*=?[\w-]{1,80}\s*\{")
_END = re.compile(r"\s*\}")
_BRACE = re.compile("[{}]")
_DEEPEST = 8


@dataclass(frozen=True)
class Message:
    """`syntax` has one item more than `branches`, and the two alternate."""

    start: int
    end: int
    syntax: list[str]
    branches: list[str]
    counts: bool
    """Whether # in a branch stands for the number."""


def find_messages(text: str) -> Iterator[Message]:
    """The outermost ones, in order."""
    if "," not in text or "{" not in text:
        return
    closers, position = _closing_braces(text), 0
    while head := _HEAD.search(text, position):
        message = _parse(text, head, closers)
        position = message.end if message else head.end()
        if message:
            yield message


def _closing_braces(text: str) -> dict[int, int]:
    """For each opening brace's position, its partner's; none at all if they nest deeper than any real message."""
    closers, unclosed = {}, []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            unclosed.append(brace.start())
        elif unclosed:
            closers[unclosed.pop()] = brace.start()
        if len(unclosed) > 2 * _DEEPEST:
            return {}
    return closers


def _parse(text: str, head: re.Match[str], closers: dict[int, int]) -> Message | None:
    syntax, branches = [], []
    syntax_start, position = head.start(), head.end()
    while branch := _BRANCH.match(text, position):
        closer = closers.get(branch.end() - 1)
        if closer is None:
            return None
        syntax.append(text[syntax_start : branch.end()])
        branches.append(text[branch.end() : closer])
        syntax_start, position = closer, closer + 1
    end = _END.match(text, position)
    if not (branches and end):
        return None
    return Message(head.start(), end.end(), [*syntax, text[syntax_start : end.end()]], branches, head[1] != "select")
