"""One line of a JSONL file: a document with its languages, and its source, references or hypothesis."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from moses_ext.errors import InputError
from moses_ext.text.languages import language_tag
from moses_ext.text.wmt import html_documents, json_documents, plain_documents

DocumentId = str | int

_CODE = "[a-z]{2,3}(?:_[A-Za-z]+)*"
_PAIRS_IN_IDS = [
    re.compile(rf"({_CODE})-({_CODE})_#_"),  # 2025: en-de_DE_#_news_#_name
    re.compile(rf"[^#]+_###_[^#]+_###_({_CODE})_###_({_CODE})_###_"),  # 2026: set, domain, source, target, name
]
# The set that teams were sent in 2026 names a source only here, and only for some documents.
_SOURCE_IN_INSTRUCTION = re.compile(r"Translate from (\S+) to ")
_SOURCE_KEYS = ("src_text", "source_doc", "source")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Layout(Protocol):
    """Plain text, HTML or JSON."""

    def rewrite(self, text: str, translate: Callable[[str], str]) -> str:
        """A document of the same shape, with `translate` called once for each line of text, in order."""

    def segments(self, text: str) -> list[str]:
        """The units of scoring."""

    def shape(self, text: str) -> object:
        """Equal for a document and its translation."""


def layout_of(text: str) -> Layout:
    if json_documents.is_json(text):
        return json_documents
    if html_documents.is_html(text):
        return html_documents
    return plain_documents


@dataclass(frozen=True)
class Document:
    fields: dict[str, Any]
    place: str

    @property
    def id(self) -> DocumentId:
        return self.fields["doc_id"]

    @cached_property
    def source_language(self) -> str:
        """As the file spells it; empty if it does not say."""
        if stated := self._language("src_lang", 1):
            return stated
        named = _SOURCE_IN_INSTRUCTION.search(str(self.fields.get("instruction")))
        return named[1] if named and language_tag(named[1]) else ""

    @cached_property
    def target_language(self) -> str:
        return self._language("tgt_lang", 2)

    @cached_property
    def layout(self) -> Layout:
        """The source's, or else a reference's. A hypothesis may have lost the marks of its layout."""
        if self.has_source:
            return layout_of(self.source())
        return layout_of(next(iter(self.references().values()), None) or self.hypothesis())

    @property
    def has_source(self) -> bool:
        return any(key in self.fields for key in _SOURCE_KEYS)

    def source(self) -> str:
        key = next((key for key in _SOURCE_KEYS if key in self.fields), _SOURCE_KEYS[0])
        return self._checked(self.fields.get(key), key)

    def hypothesis(self) -> str:
        return self._checked(self.fields.get("hypothesis"), "hypothesis")

    def references(self) -> dict[str, str]:
        refs = self.fields.get("refs") or {}
        if not isinstance(refs, dict):
            raise InputError(f'{self.place}: refs must look like {{"refA": {{"ref": "text"}}}}.')
        return {key: self._checked(ref.get("ref") if isinstance(ref, dict) else ref, key) for key, ref in refs.items()}

    def _language(self, key: str, group: int) -> str:
        in_id = next((pair[group] for pattern in _PAIRS_IN_IDS if (pair := pattern.match(str(self.id)))), "")
        code = str(self.fields.get(key) or in_id).strip()
        # Otherwise the document would pass for another pair's, and be left out.
        if code and not language_tag(code):
            raise InputError(f"{self.place}: {code!r} is not a language code such as en or zh_CN.")
        return code

    def _checked(self, text: Any, key: str) -> str:
        if not isinstance(text, str) or _SURROGATE.search(text):
            raise InputError(f"{self.place}: {key} is missing, or is not valid text.")
        return text.replace("\r\n", "\n")
