"""Keeping the characters that mean something to Moses out of its input, reversibly."""

import re
from functools import lru_cache

_ESCAPES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_TABLE = str.maketrans(_ESCAPES)
_CHARACTERS = {entity: character for character, entity in _ESCAPES.items()}
_ENTITY = re.compile("|".join(_CHARACTERS))

_GUARD_CODES = "(7C|5B|5D|3C|3E|26);"
_UNSAFE = re.compile(rf"[|\[\]<>]|&(?=#x{_GUARD_CODES})")
_GUARDED = re.compile(f"&#x{_GUARD_CODES}")


def escape(text: str) -> str:
    """Escape as Moses's tokeniser does."""
    return text.translate(_TABLE)


def unescape(text: str) -> str:
    """Undo `escape`, in one pass, so that `&amp;lt;` gives `&lt;`."""
    return _ENTITY.sub(lambda match: _CHARACTERS[match[0]], text)


@lru_cache(10_000)
def is_mark(token: str) -> bool:
    """Whether the token has no letter or digit, once it is unescaped."""
    return not any(map(str.isalnum, unescape(token)))


def guard(text: str) -> str:
    """Escape only what would break Moses, in text that may or may not be escaped already.

    Hexadecimal references keep a bare `[` apart from the user's own `&#91;`, so each comes out as it went in.
    """
    return _UNSAFE.sub(lambda match: f"&#x{ord(match[0]):X};", text)


def unguard(text: str) -> str:
    return _GUARDED.sub(lambda match: chr(int(match[1], 16)), text)
