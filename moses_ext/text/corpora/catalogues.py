"""A corpus as a gettext catalogue: a .po or .mo file."""

import codecs
import re
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from moses_ext.errors import InputError
from moses_ext.text.corpora.pairs import Pair, Wording, on_one_line
from moses_ext.text.corpora.plurals import AS_IN_ENGLISH, ONE_THING, SEVERAL_THINGS, PluralForms
from moses_ext.text.corpora.po_syntax import plain_statements
from moses_ext.text.corpora.translations import Translations
from moses_ext.text.limits import MAX_WHOLE_FILE_BYTES
from moses_ext.text.reading import is_utf8, open_whole, read_bytes
from moses_ext.util.progress import log

CREDITS = ("translator-credits", "translator_credits")
_CHARSET = re.compile(rb"Content-Type:[^\n]{0,80}charset=([\w.:-]+)", re.IGNORECASE)
_SHORTEST_WRAPPED = 50
_MO_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}
_MO_PLACE_BYTES = 8  # a string's length and offset


def po_text(path: Path) -> tuple[str, str]:
    """With LF between its lines, and its charset."""
    with open_whole(path) as file:
        head = file.head().rpartition(b"\n")[0]
        charset = _charset(head, path)
        if charset != "UTF-8" and not head.isascii() and is_utf8(head):
            raise InputError(f"{path} is saved as UTF-8, but its header says {charset}. Write charset=UTF-8 there.")
        return "\n".join(file.lines(charset)), charset


def po_translations(path: Path) -> list[Translations]:
    import polib

    statements = list(plain_statements(*po_text(path), path))
    if not statements:
        return []

    def original_line(number: int) -> int:
        return statements[max(number, 1) - 1][0]

    try:
        catalogue = polib.pofile("".join(f"{statement}\n" for _, statement in statements), encoding="utf-8")
    except OSError as error:
        line = original_line(int(re.findall(r"\d+", str(error))[-1]))
        raise InputError(
            f"{path}, line {line}: this keyword is out of place. An entry is a msgid, then its msgstr."
        ) from None
    if catalogue and _ends_early(catalogue[-1]):
        line = original_line(catalogue.pop().linenum)
        log.warning("%s, line %d: left out the last entry, whose translation seems to be cut short.", path, line)
    return [_translations(catalogue, (original_line(entry.linenum) for entry in catalogue), path, "line")]


def mo_translations(path: Path) -> list[Translations]:
    import polib

    content = read_bytes(path)
    try:
        _check_whole(content)
        catalogue = polib.mofile(content, encoding=_charset(content, path))
    except (OSError, ValueError, struct.error) as error:
        raise InputError(f"{path} is not a valid gettext catalogue: {on_one_line(str(error))}") from None
    return [_translations(catalogue, range(1, len(catalogue) + 1), path, "unit")]


def _ends_early(entry: Any) -> bool:
    """A file cut between two lines of a long translation is still valid, but lines are wrapped after a space."""
    translation = entry.msgstr_plural[max(entry.msgstr_plural)] if entry.msgstr_plural else entry.msgstr
    is_wrapped = len(entry.msgid) >= _SHORTEST_WRAPPED
    return is_wrapped and translation.endswith((" ", "\n")) and translation[-1] != entry.msgid[-1]


def _charset(content: bytes, path: Path) -> str:
    """The one that the header declares. A template's `CHARSET` declares none."""
    declared = _CHARSET.search(content)
    name = declared[1].decode() if declared else "CHARSET"
    if name == "CHARSET":
        return "UTF-8"
    try:
        is_usable = "msgid".encode(name) == b"msgid"
    except (LookupError, UnicodeError):
        is_usable = False
    if not is_usable:
        raise InputError(f"{path}: the charset {name} cannot be read. Save it as UTF-8, and write charset=UTF-8.")
    return "UTF-8" if codecs.lookup(name).name in ("ascii", "utf-8") else name


def _check_whole(content: bytes) -> None:
    """polib takes what is left of a string for the whole of it."""
    order = _MO_BYTE_ORDERS.get(content[:4])
    if not order:
        raise ValueError("it does not start as a .mo file does.")
    count, *tables = struct.unpack_from(f"{order}3I", content, 8)
    for start in tables:
        end = start + count * _MO_PLACE_BYTES
        places = list(struct.iter_unpack(f"{order}2I", content[start:end])) if end <= len(content) else None
        if places is None or any(offset + length >= len(content) for length, offset in places):
            raise ValueError("it is cut short. Copy it again.")
        if sum(length for length, _ in places) > MAX_WHOLE_FILE_BYTES:
            raise ValueError(f"its strings add up to more than {MAX_WHOLE_FILE_BYTES:,} bytes.")


def _translations(catalogue: Any, numbers: Iterable[int], path: Path, counted: str) -> Translations:
    header = {name.strip().lower(): value for name, value in catalogue.metadata.items()}
    forms = PluralForms.stated_in(header.get("plural-forms", "")) or AS_IN_ENGLISH
    read = (
        Pair.of(number, *wordings)
        for entry, number in zip(catalogue, numbers, strict=True)
        if "fuzzy" not in entry.flags
        for wordings in _wordings(entry, forms)
    )
    pairs = [pair for pair in read if pair.source and pair.target and pair.source not in CREDITS]
    return Translations(path, counted, pairs, header.get("language"))


def _wordings(entry: Any, forms: PluralForms) -> Iterator[list[Wording]]:
    """For each of the entry's messages. A plural's first is the form for several things, which is trained on."""
    context, texts = entry.msgctxt or "", entry.msgstr_plural
    if not entry.msgid_plural:
        yield [Wording(entry.msgid, entry.msgstr, context)]
        return
    yield [Wording(entry.msgid, texts.get(forms.form_of(ONE_THING), ""), context, ONE_THING)]
    plurals = {SEVERAL_THINGS: texts.get(forms.form_of(SEVERAL_THINGS), "")}
    plurals |= {forms.count_for(form): text for form, text in texts.items() if text}
    yield [
        Wording(entry.msgid_plural, text, context, things) for things, text in plurals.items() if things != ONE_THING
    ]
