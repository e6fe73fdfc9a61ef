"""Fills a gettext catalogue. An entry that has a translation, even a fuzzy one, keeps every byte."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from moses_ext.filling.format_strings import is_named, syntax_of
from moses_ext.filling.messages import Message, MessageTranslator, Syntax
from moses_ext.filling.plural_endings import PluralEndings
from moses_ext.filling.po_entries import Edit, PoEntry, edited, entries_of, written
from moses_ext.filling.po_header import Header
from moses_ext.text.corpora.catalogues import CREDITS, po_text, po_translations
from moses_ext.text.corpora.plurals import ONE_THING
from moses_ext.text.corpora.po_syntax import statements
from moses_ext.text.learned.literals import LITERAL
from moses_ext.text.reading import open_whole

# The form for one thing may serve other numbers too, such as 21 in Russian.
_COUNTS_TRIED = range(2, 122)


class _Gap(NamedTuple):
    """A translation that an entry lacks."""

    entry: PoEntry
    form: int
    things: int | None
    message: Message


class Catalogue:
    def __init__(self, path: Path, language: str) -> None:
        po_translations(path)  # refuses a damaged one
        self._text, self._charset = po_text(path)
        with open_whole(path) as file:
            self._line_end = "\r\n" if b"\r\n" in file.head() else "\n"
        entries = list(entries_of(statements(self._text, self._charset, path)))
        self._first = next((entry for entry in entries if entry.is_header), None)
        self._entries = [entry for entry in entries if entry.text_of("msgid") not in ("", *CREDITS)]
        self._old_header = (self._first.text_of("msgstr") or "") if self._first else ""
        has_plurals = any(entry.text_of("msgid_plural") for entry in self._entries)
        self._header = Header(self._old_header, language, has_plurals, path)

    def filled(self, translator: MessageTranslator) -> tuple[bytes, int]:
        """The new file, and how many entries were filled."""
        gaps = [gap for entry in self._entries for gap in self._gaps(entry)]
        stored = [self._stored(gap, translator) for gap in gaps]
        translations = translator.translate([gap.message for gap in gaps], stored)
        endings = PluralEndings(translator.engine.model.memory.plural_forms())
        texts: dict[int, tuple[PoEntry, list[str]]] = {}
        for gap, known, text in zip(gaps, stored, translations, strict=True):
            if known is None and gap.things is not None and gap.message.text != gap.entry.text_of("msgid"):
                text = endings.in_form(text, gap.things)
            _, forms = texts.setdefault(id(gap.entry), (gap.entry, self._forms(gap.entry)))
            forms[gap.form] = text
        edits = [
            edit
            for entry, forms in texts.values()
            for edit in (*entry.with_fuzzy(True), entry.with_translations(forms))
        ]
        with suppress(UnicodeEncodeError):
            return self._content(edits, self._charset), len(texts)
        self._header.declare_utf8()
        return self._content(edits, "UTF-8"), len(texts)

    def _forms(self, entry: PoEntry) -> list[str]:
        if entry.text_of("msgid_plural") is None:
            return [entry.text_of("msgstr") or ""]
        return [entry.text_of(f"msgstr[{form}]") or "" for form in range(self._header.forms.size)]

    def _gaps(self, entry: PoEntry) -> Iterator[_Gap]:
        singular, plural = entry.text_of("msgid") or "", entry.text_of("msgid_plural")
        syntax = syntax_of(entry.flags)
        for form, text in enumerate(self._forms(entry)):
            if text:
                continue
            things = None if plural is None else self._header.forms.count_for(form)
            is_singular = not plural or (things == ONE_THING and self._may_use_singular(singular, plural, form, syntax))
            yield _Gap(entry, form, things, Message(singular if is_singular else plural or "", entry.line, syntax))

    def _may_use_singular(self, singular: str, plural: str, form: int, syntax: Syntax) -> bool:
        """Not if it leaves out the number, as "one file" does, where the form or the format needs that."""
        own, others = (set(syntax.codes.findall(text) or LITERAL.findall(text)) for text in (singular, plural))
        if own == others:
            return syntax.allows(plural, singular)
        serves_only_one = form not in map(self._header.forms.form_of, _COUNTS_TRIED)
        return serves_only_one and own < others and all(map(is_named, others))

    def _stored(self, gap: _Gap, translator: MessageTranslator) -> str | None:
        """The memory keeps the form for one thing under the singular, even where it has the plural's directives."""
        entry, (source, _, syntax) = gap.entry, gap.message
        key = entry.text_of("msgid") or "" if gap.things == ONE_THING else source
        text = translator.stored(key, entry.text_of("msgctxt") or "", gap.things)
        if text is None or _breaks_at_ends(text) != _breaks_at_ends(source):
            return None
        plural = entry.text_of("msgid_plural")
        return text if syntax.allows(source, text) or (plural and syntax.allows(plural, text)) else None

    def _content(self, edits: list[Edit], charset: str) -> bytes:
        header = self._header.text
        if not self._first:
            edits = [Edit(0, 0, f'msgid ""\n{written("msgstr", header)}\n\n'), *edits]
        elif header != self._old_header:
            edits = [*self._first.with_fuzzy(False), self._first.with_translations([header]), *edits]
        return f"{edited(self._text, edits)}\n".replace("\n", self._line_end).encode(charset)


def _breaks_at_ends(text: str) -> tuple[bool, bool]:
    """gettext wants these alike in a message and its translation."""
    return text.startswith("\n"), text.endswith("\n")
