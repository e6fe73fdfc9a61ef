"""Documents in JSON, usually in a code fence. Only string values are translated.

The text is edited in place, so keys, numbers and indents stay exactly as they are. For the same reason the
values of a system's broken JSON can still be found and scored.
"""

import json
import re
from collections.abc import Callable

from moses_ext.text.markup import one_line
from moses_ext.text.wmt import html_documents, plain_documents

# A string ends with its line at the latest, so one missing quote does not turn the whole document inside out.
_TOKEN = re.compile(r'(?P<string>"(?:[^"\\\n]|\\.)*+"?)(?P<colon>\s*+:)?|(?P<last_comma>,(?=\s*+[\]}]))')
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_json(text: str) -> bool:
    return text.lstrip()[:7].lower() == "```json" or isinstance(_parsed(text), dict | list)


def rewrite(text: str, translate: Callable[[str], str]) -> str:
    """`text` with each string value translated, and without the commas that JSON forbids before a bracket."""

    def rewritten(token: re.Match[str]) -> str:
        if token["last_comma"]:
            return ""
        value = _value(token)
        if value is None:
            return token[0]
        layout = html_documents if html_documents.is_html(value) else plain_documents
        return json.dumps(layout.rewrite(value, translate), ensure_ascii=False)

    return _TOKEN.sub(rewritten, text)


def segments(text: str) -> list[str]:
    """The string values that have text; or all of `text`, if a system wrote no JSON at all."""
    values = [one_line(_value(token) or "") for token in _TOKEN.finditer(text)]
    return [value for value in values if value] or [one_line(text)]


def shape(text: str) -> object:
    """The text without its values, and whether it is JSON."""
    skeleton = _TOKEN.sub(lambda token: token[0] if _value(token) is None else '""', _without_last_commas(text))
    return skeleton, _parsed(_without_last_commas(text)) is not None


def _without_last_commas(text: str) -> str:
    return _TOKEN.sub(lambda token: "" if token["last_comma"] else token[0], text)


def _value(token: re.Match[str]) -> str | None:
    """None for a key, and for what is no valid string."""
    if not token["string"] or token["colon"]:
        return None
    value = _parsed(token["string"])
    return value if isinstance(value, str) and not _SURROGATE.search(value) else None


def _parsed(text: str) -> object:
    body = text.strip().strip("`")
    if body[:4].lower() == "json":
        body = body[4:]
    try:
        return json.loads(body, strict=False)
    except (ValueError, RecursionError):
        return None
