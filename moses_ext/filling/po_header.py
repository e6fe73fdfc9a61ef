"""A catalogue's header, completed where need be: a template states no language, plurals or charset."""

import re
from pathlib import Path

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from moses_ext.errors import InputError
from moses_ext.text.corpora.plurals import AS_IN_ENGLISH, PluralForms
from moses_ext.text.languages import language_tag, same_language

_ENGLISH_PLURALS = "nplurals=2; plural=(n != 1);"
_TEMPLATES_CHARSET = "charset=CHARSET"


class Header:
    def __init__(self, text: str, language: str, has_plurals: bool, path: Path) -> None:
        self.text = text
        stated = self._field("Language")
        if language_tag(stated) and not same_language(stated, language):
            raise InputError(f"{path} is a catalogue for {stated}, and the model translates into {language}.")
        if not stated:
            self._set("Language", language.replace("-", "_"))
        if "charset=" not in self._field("Content-Type") or _TEMPLATES_CHARSET in text:
            self.declare_utf8()
        if not PluralForms.stated_in(self._field("Plural-Forms")) and (has_plurals or self._field("Plural-Forms")):
            self._set("Plural-Forms", _plurals_of(language))
        self.forms = PluralForms.stated_in(self._field("Plural-Forms")) or AS_IN_ENGLISH

    def declare_utf8(self) -> None:
        self._set("Content-Type", "text/plain; charset=UTF-8")

    def _field(self, name: str) -> str:
        line = _line_of(name).search(self.text)
        return line[1].strip() if line else ""

    def _set(self, name: str, value: str) -> None:
        self.text, is_replaced = _line_of(name).subn(f"{name}: {value}", self.text, count=1)
        if not is_replaced:
            self.text = "".join(f"{line}\n" for line in [*self.text.splitlines(), f"{name}: {value}"])


def _line_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"^{name}[ \t]*:(.*)$", re.MULTILINE | re.IGNORECASE)


def _plurals_of(language: str) -> str:
    try:
        return get_plural(language.replace("-", "_")).plural_forms
    except (UnknownLocaleError, ValueError):
        return _ENGLISH_PLURALS
