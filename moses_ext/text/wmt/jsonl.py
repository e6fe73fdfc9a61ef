"""WMT's JSON Lines, used from 2025: an object for each document, and many language pairs in one file."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from moses_ext.errors import InputError
from moses_ext.text.languages import choose_code, language_tag, same_code, same_language
from moses_ext.text.markup import one_line

_PAIR_IN_ID = re.compile(r"([a-z]{2,3})(?:_[A-Za-z_]+)?-([a-z]{2,3}(?:_[A-Za-z]+)*)_#_")
_SOURCE, _TARGET = 0, 1
_PARAGRAPH_BREAK = "\n\n"
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class _Document:
    fields: dict[str, Any]
    place: str

    def language(self, side: int) -> str:
        """The language of the _SOURCE or the _TARGET, from its key or the document's id; else empty."""
        stated = self.fields.get("src_lang" if side == _SOURCE else "tgt_lang")
        pair = _PAIR_IN_ID.match(str(self.fields["doc_id"]))
        if not stated and pair:
            stated = pair.groups()[side]
        code = str(stated or "").strip()
        # Otherwise the document would pass for another pair's, and be left out.
        if code and not language_tag(code):
            raise InputError(f"{self.place}: {code!r} is not a language code such as en or zh_CN.")
        return code

    def checked(self, text: Any, key: str) -> str:
        if not isinstance(text, str) or _SURROGATE.search(text):
            raise InputError(f"{self.place}: {key} is missing, or is not valid text.")
        return text.replace("\r\n", "\n")

    def source(self) -> str:
        return self.checked(self.fields.get("src_text", self.fields.get("source_doc")), "src_text")

    def hypothesis(self) -> str:
        return self.checked(self.fields.get("hypothesis"), "hypothesis")

    def references(self) -> dict[str, str]:
        refs = self.fields.get("refs") or {}
        if not isinstance(refs, dict):
            raise InputError(f'{self.place}: refs must look like {{"refA": {{"ref": "text"}}}}.')
        return {key: self.checked(ref.get("ref") if isinstance(ref, dict) else ref, key) for key, ref in refs.items()}


class JsonlSet:
    """The segment for scoring is the paragraph. A submission keeps every line break of the source."""

    def __init__(self, lines: Iterable[str], name: object) -> None:
        self._name = name
        self._documents = []
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            place = f"{name}, line {number}"
            try:
                fields = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "nested too deeply")
                raise InputError(f"{place}: not valid JSON ({cause}). Each line must be one whole object.") from None
            if not isinstance(fields, dict) or not isinstance(fields.get("doc_id"), str | int):
                raise InputError(f"{place}: expected an object with a doc_id.")
            self._documents.append(_Document(fields, place))
        if not self._documents:
            raise InputError(f"{name} holds no documents.")

    def sources(self, language: str | None, target_language: str | None) -> list[str]:
        documents = self._pair(language, target_language)
        scored = [document for document in documents if document.references()] or documents
        return _paragraphs(document.source() for document in scored)

    def references(self, language: str | None) -> list[list[str]]:
        by_document = [refs for document in self._pair(None, language) if (refs := document.references())]
        first = by_document[0] if by_document else {}
        names = [name for name in first if all(name in refs for refs in by_document)]
        if not names:
            raise InputError(f"{self._name} has no reference, under the key refs, that covers its documents.")
        return [_paragraphs(refs[name] for refs in by_document) for name in names]

    def hypotheses(self, language: str | None) -> list[str]:
        return _paragraphs(document.hypothesis() for document in self._pair(None, language))

    def to_translate(self, src_lang: str, tgt_lang: str) -> list[str]:
        return _lines(document.source() for document in self._pair(src_lang, tgt_lang))

    def wrap(self, translations: Sequence[str], team: str, src_lang: str, tgt_lang: str) -> bytes:
        remaining = iter(translations)
        lines = []
        for document in self._pair(src_lang, tgt_lang):
            text = _translated(document.source(), remaining)
            fields: dict[str, Any] = {
                key: document.fields[key] for key in ("doc_id", "dataset_id") if key in document.fields
            }
            fields |= {"tgt_lang": document.language(_TARGET) or tgt_lang, "hypothesis": text}
            lines.append(json.dumps(fields, ensure_ascii=False) + "\n")
        return "".join(lines).encode()

    def submitted(self, tgt_lang: str) -> list[str]:
        return _lines(document.hypothesis() for document in self._pair(None, tgt_lang))

    def _pair(self, src_lang: str | None, tgt_lang: str | None) -> list[_Document]:
        """The documents of one language pair. Those that state no language are taken to belong to it."""
        documents = self._documents
        if src_lang:
            # This narrows the choice of targets to those that go with this source.
            documents = [doc for doc in documents if same_language(doc.language(_SOURCE), src_lang)] or documents
        documents = _in_language(documents, _TARGET, tgt_lang, f"The targets of {self._name}")
        documents = _in_language(documents, _SOURCE, src_lang, f"The sources of {self._name}")
        seen = set()
        for document in documents:
            if document.fields["doc_id"] in seen:
                raise InputError(f"{document.place}: the doc_id {document.fields['doc_id']!r} occurs twice.")
            seen.add(document.fields["doc_id"])
        return documents


def _in_language(documents: list[_Document], side: int, wanted: str | None, what: str) -> list[_Document]:
    offered = [document.language(side) for document in documents if document.language(side)]
    if not offered:
        return documents
    code = choose_code(wanted, offered, what)
    return [document for document in documents if same_code(document.language(side) or code, code)]


def _translated(source: str, translations: Iterator[str]) -> str:
    """`source` with the next of `translations` in place of each line that has text."""
    lines = source.split("\n")
    for number, line in enumerate(lines):
        if line.strip():
            # An empty translation would add a paragraph break, so its source stands in for it.
            lines[number] = next(translations) or one_line(line)
    return "\n".join(lines)


def _paragraphs(texts: Iterable[str]) -> list[str]:
    return [one_line(paragraph) for text in texts for paragraph in text.split(_PARAGRAPH_BREAK)]


def _lines(texts: Iterable[str]) -> list[str]:
    return [one_line(line) for text in texts for line in text.split("\n") if line.strip()]
