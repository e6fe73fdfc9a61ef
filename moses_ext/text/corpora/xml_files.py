"""XML as translation tools write it: with the control characters of the original documents, which XML forbids."""

import codecs
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from moses_ext.errors import InputError
from moses_ext.text.limits import MAX_MEMORY_FILE_BYTES
from moses_ext.text.markup import parse_xml
from moses_ext.text.reading import open_whole, utf16_as_utf8

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_REFERENCE = re.compile(rb"&#(?:x([0-9A-Fa-f]{1,8})|([0-9]{1,8}));")
_CUT_REFERENCE = re.compile(rb"&#?\w{0,9}\Z")
_LONGEST_REFERENCE = 12
_DECLARED_ENCODING = re.compile(rb"""\A(\s*<\?xml[^>]*?)\sencoding\s*=\s*["'][\w-]+["']""")
_BREAKS = b"\v\f"  # Word's line and page breaks, which part words
_OTHER_CONTROLS = bytes(set(range(0x20)).difference(b"\t\n\r", _BREAKS))
_BREAKS_TO_SPACES = bytes.maketrans(_BREAKS, b"  ")
_NO_CHARACTERS = (range(0xD800, 0xE000), range(0xFFFE, 0x10000))


def read_xml(path: Path, keep_all: bool = False) -> Any:
    """The root element. With `keep_all` nothing is dropped, so a control character is refused."""
    with open_whole(path, MAX_MEMORY_FILE_BYTES) as file:
        is_utf16 = file.head().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        blocks = _undeclared(utf16_as_utf8(file.blocks(), path)) if is_utf16 else file.blocks()
        return parse_xml(blocks if keep_all else _without_controls(blocks), path, keep_all)


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def language_of(element: Any) -> str:
    code = str(element.get(_XML_LANG) or element.get("lang") or "")
    return code.strip().lower().replace("_", "-")


def check_root(root: Any, name: str, path: Path) -> None:
    if local_name(root) != name:
        raise InputError(f"{path} is no {name.upper()} file: it starts with <{local_name(root)}>, not <{name}>.")


def _undeclared(blocks: Iterator[bytes]) -> Iterator[bytes]:
    yield _DECLARED_ENCODING.sub(rb"\1", next(blocks, b""))
    yield from blocks


def _without_controls(blocks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        joined = rest + block
        cut = _CUT_REFERENCE.search(joined, max(0, len(joined) - _LONGEST_REFERENCE))
        end = cut.start() if cut else len(joined)
        rest = joined[end:]
        yield _REFERENCE.sub(_allowed, joined[:end]).translate(_BREAKS_TO_SPACES, _OTHER_CONTROLS)
    yield rest


def _allowed(reference: re.Match[bytes]) -> bytes:
    """A control character comes back as itself, to go the way of those that stand in the text."""
    number = int(reference[1], 16) if reference[1] else int(reference[2])
    if number < 0x20 and number not in b"\t\n\r":
        return bytes([number])
    return b"" if any(number in span for span in _NO_CHARACTERS) else reference[0]
