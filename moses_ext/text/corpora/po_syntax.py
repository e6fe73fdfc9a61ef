"""A PO file's statements, and their respelling for polib.

That knows only the common spelling, and takes a cut string for a whole one.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from moses_ext.errors import InputError

COMMENT = "#"
_STRING = r'"(?:[^"\\\n]++|\\(?s:.))*+"'
_STATEMENT = re.compile(
    rf"""(?P<comment>\#.*)
       | (?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d+\s*\])?|domain) (?P<strings>(?:\s*+{_STRING})++)
       | \S""",
    re.VERBOSE,
)
_STRINGS = re.compile(_STRING)
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]+)|(.))", re.DOTALL)
_ESCAPED = {"a": "", "b": "", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\\": "\\", '"': '"', "\n": ""}
_FUZZY = re.compile(r"#[,!](?:.*[\s,])?fuzzy(?![^\s,])")
# polib would end a line at each of these.
_LINE_ENDS = re.compile("[\x1c-\x1e\x85\u2028\u2029]")


class Statement(NamedTuple):
    keyword: str
    """COMMENT for a comment."""
    text: str
    """The whole string without its escapes, or the comment's line."""
    line: int
    start: int
    end: int


def statements(text: str, charset: str, path: Path) -> Iterator[Statement]:
    line, position, keyword = 1, 0, "msgstr"
    for match in _STATEMENT.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        if match["comment"]:
            yield Statement(COMMENT, match["comment"], line, *match.span())
        elif not match["keyword"]:
            raise InputError(
                f"{path}, line {line}: expected a keyword and a string in quotes, found "
                f"{text[position : position + 40].splitlines()[0]!r}. The file is cut short or is no gettext catalogue."
            )
        elif match["keyword"] != "domain":
            keyword = "".join(match["keyword"].split())
            yield Statement(keyword, _unescaped(match["strings"], charset, f"{path}, line {line}"), line, *match.span())
    if not keyword.startswith("msgstr"):
        raise InputError(f"{path}, line {line}: the last entry has no msgstr. The file is cut short.")


def plain_statements(text: str, charset: str, path: Path) -> Iterator[tuple[int, str]]:
    """Each keyword with its whole string, on one line, and the line where it starts. Only the fuzzy flag stays."""
    from polib import escape

    is_fuzzy = False
    for keyword, string, line, *_ in statements(text, charset, path):
        if keyword == COMMENT:
            # An obsolete entry takes the flags above it along.
            is_fuzzy = (is_fuzzy or bool(_FUZZY.match(string))) and not string.startswith("#~")
            continue
        if is_fuzzy and keyword in ("msgctxt", "msgid"):
            yield line, "#, fuzzy"
        is_fuzzy = False
        yield line, f'{keyword} "{escape(_LINE_ENDS.sub(" ", string))}"'


def _unescaped(strings: str, charset: str, place: str) -> str:
    """Octal and hexadecimal escapes are bytes, and those of one character may lie in two strings."""

    def unescape(escape: re.Match[str]) -> str:
        octal, hexadecimal, letter = escape.groups()
        if letter is None:
            byte = (int(octal, 8) if octal else int(hexadecimal[-2:], 16)) & 0xFF
            return bytes([byte]).decode("ascii", "surrogateescape")
        if letter not in _ESCAPED:
            raise InputError(f"{place}: gettext has no escape \\{letter}. Write a backslash as \\\\.")
        return _ESCAPED[letter]

    joined = "".join(_ESCAPE.sub(unescape, string[1:-1]) for string in _STRINGS.findall(strings))
    try:
        return joined.encode(charset, "surrogateescape").decode(charset)
    except UnicodeError:
        raise InputError(f"{place}: the escapes in this string are not valid {charset}.") from None
