"""A corpus as a gettext catalogue: a .po or .mo file."""

import gettext
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from moses_ext.errors import InputError
from moses_ext.text.corpora.pairs import Pair
from moses_ext.text.languages import language_tag, same_language
from moses_ext.text.markup import one_line
from moses_ext.text.reading import format_suffix, open_whole, read_bytes

_CREDITS = ("translator-credits", "translator_credits")


def catalogue_pairs(path: Path, src_lang: str, tgt_lang: str) -> Iterator[Pair]:
    """The (source, target) of each finished entry. They are swapped if the catalogue translates into `src_lang`."""
    catalogue = _catalogue(path)
    language = catalogue.metadata.get("Language", "")
    backwards = bool(language_tag(language)) and not same_language(language, tgt_lang)
    if backwards and not same_language(language, src_lang):
        raise InputError(f"{path} holds translations into {language}, which is neither {src_lang} nor {tgt_lang}.")
    singular, plural = _plural_indices(catalogue.metadata.get("Plural-Forms", ""))
    for position, entry in enumerate(catalogue, 1):
        number = getattr(entry, "linenum", position)
        if entry.obsolete or "fuzzy" in entry.flags:
            continue
        pairs = [(entry.msgid, entry.msgstr)]
        if entry.msgid_plural:
            forms = entry.msgstr_plural
            pairs = [(entry.msgid, forms.get(singular, "")), (entry.msgid_plural, forms.get(plural, ""))]
        for message, translation in (map(one_line, pair) for pair in pairs):
            if message and translation and message not in _CREDITS:
                yield Pair(translation, message, number) if backwards else Pair(message, translation, number)


def _catalogue(path: Path) -> Any:
    import polib

    try:
        if format_suffix(path) == ".mo":
            return polib.mofile(read_bytes(path))
        with open_whole(path) as file:
            # polib would also end a line at a form feed or U+2028.
            content = "".join(" ".join(line.splitlines()) + "\n" for line in file.lines())
        return polib.pofile(content + "\n", encoding="utf-8")
    except (OSError, ValueError, struct.error) as error:
        raise InputError(f"{path} is not a valid gettext catalogue: {one_line(str(error))}") from None


def _plural_indices(header: str) -> tuple[int, int]:
    """Which of a catalogue's forms go with one thing and with several."""
    try:
        form = gettext.c2py(header.partition("plural=")[2].split(";")[0].strip())
        return form(1), form(5)
    except (ValueError, ZeroDivisionError):  # no header, or a template's "plural=EXPRESSION"
        return 0, 1
