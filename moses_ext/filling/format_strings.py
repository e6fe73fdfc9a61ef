"""The format strings that a catalogue's flags declare, and when a translation's directives agree with its message's."""

import re
from collections.abc import Collection, Sequence
from functools import partial

from moses_ext.filling.messages import Syntax

_PRINTF = (
    r"%%|%(?:\([^()]*\)|<\w+>|\{\w+\}|\d+\$)?[-+#0 'I,]*(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?)?)?"
    r"(?:<PRI\w+>|(?:hh?|ll?|[Lqjzt](?=[diouxXeEfFgGaA]))?[A-Za-z@<>'])|%<\w+>|%\{\w+\}|%"
)
_BRACES = r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*\})*\}|[{}]"
_CODES = {
    "python-brace": _BRACES,
    "perl-brace": r"\{\w+\}",
    "csharp": _BRACES,
    "rust": _BRACES,
    "c++": _BRACES,
    "java": rf"{_BRACES}|'+",
    "qt": r"%L?\d\d?",
    "qt-plural": r"%L?n",
    "kde": r"%\d+",
    "kde-kuit": r"%\d+|</?\w[^<>]*>",
    "ycp": r"%.?",
    "smalltalk": r"%.?",
    "boost": rf"%\d+%|%\|[^|]*\||{_PRINTF}",
    "sh": r"\$\{\w+\}|\$\w+|\$",
    "lisp": r"~[\d,#vV:@]*.?",
    "scheme": r"~[\d,#vV:@]*.?",
}
"""Any other format is printf's kin."""
# These can say which argument a directive takes, as in %2$s.
_NUMBERING = frozenset(["c", "objc", "awk", "elisp", "java-printf", "javascript", "perl", "php", "ruby", "tcl"])
_FLAG = re.compile(r"(?:possible-)?(?!no-)([\w+-]+)-format")
_NUMBER = re.compile(r"%(\d+)\$")
_NAMED = re.compile(r"%[(<{]|%\d+\$|%L?\d+%?$|\{\w|\$.")
_TAKE_NO_ARGUMENT = ("%%", "{{", "}}", "''")


def syntax_of(flags: Collection[str]) -> Syntax:
    formats = sorted(match[1] for match in map(_FLAG.fullmatch, flags) if match)
    if not formats:
        return Syntax()
    codes = "|".join(dict.fromkeys(_CODES.get(name, _PRINTF) for name in formats))
    return Syntax(re.compile(codes), partial(_take_same_arguments, may_number=_NUMBERING.issuperset(formats)))


def is_named(directive: str) -> bool:
    """Whether it says which argument it takes, so that it may move, repeat, or be left out of a singular."""
    return bool(_NAMED.match(directive))


def _take_same_arguments(source: Sequence[str], target: Sequence[str], may_number: bool) -> bool:
    return _arguments(source, may_number) == _arguments(target, may_number)


def _arguments(directives: Sequence[str], may_number: bool) -> set[tuple[int, str]]:
    """Each directive with the place of its argument, or with 0 if it names it."""
    arguments, place = set(), 0
    for directive in directives:
        if directive in _TAKE_NO_ARGUMENT:
            continue
        if may_number and (number := _NUMBER.match(directive)):
            arguments.add((int(number[1]), f"%{directive[number.end() :]}"))
        elif is_named(directive):
            arguments.add((0, directive))
        else:
            place += 1
            arguments.add((place, directive))
    return arguments
