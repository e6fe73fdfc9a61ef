"""Files that hold both languages, told by how they start, so that none is taken for plain text."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.text.reading import format_suffix

_HEAD_BYTES, _HEAD_LINES = 20_000, 500
_MO_MAGIC = (b"\xde\x12\x04\x95", b"\x95\x04\x12\xde")
_PO_START = re.compile(r'(?:\s|#.*+)*+(?:msgctxt|msgid)\s*"')
# The first element, after any declaration, comments and document type.
_XML_ROOT = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+<(?:\w+:)?(tmx|xliff)(?![\w-])", re.DOTALL
)
_DELIMITERS = {".tsv": "\t", ".tab": "\t", ".csv": ",;\t"}
_DESCRIPTIONS = {
    ".po": "a gettext catalogue (PO)",
    ".mo": "a compiled gettext catalogue (MO)",
    ".tmx": "a TMX translation memory",
    ".xliff": "an XLIFF file",
    ".tsv": "a TSV table",
    ".tab": "a TSV table",
    ".csv": "a CSV table",
}


def bilingual_suffix(head: bytes, name: Path | str) -> str | None:
    """The usual suffix of the format that a file starts like. Only tables go by `name`: `train.po` may be Polish."""
    if head.startswith(_MO_MAGIC):
        return ".mo"
    encoding = "utf-16" if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    text = head[:_HEAD_BYTES].decode(encoding, errors="replace")
    if _PO_START.match(text):
        return ".po"
    if root := _XML_ROOT.match(text):
        return f".{root[1]}"
    suffix = format_suffix(name)
    return suffix if any(delimiter in text for delimiter in _DELIMITERS.get(suffix, "")) else None


def refuse_bilingual(head: bytes, name: Path | str) -> None:
    """For a place that takes text in one language."""
    if suffix := bilingual_suffix(head, name):
        raise InputError(
            f"{name} is {_DESCRIPTIONS[suffix]}, which only --corpus reads. "
            "Here, give plain text in one language, with a segment on each line."
        )


def plain_lines(lines: Iterable[str], name: Path | str) -> Iterator[str]:
    """`lines` as they come, until their start shows that they are not plain text."""
    remaining = iter(lines)
    head = b""
    for line in islice(remaining, _HEAD_LINES):
        head += f"{line}\n".encode()
        refuse_bilingual(head, name)
        yield line
        if len(head) > _HEAD_BYTES:
            break
    yield from remaining
