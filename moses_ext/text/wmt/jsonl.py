"""WMT's JSON Lines, used from 2025: an object for each document, and many language pairs in one file."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from moses_ext.errors import InputError
from moses_ext.text.languages import choose_code, language_tag, same_code, same_language
from moses_ext.text.markup import one_line

_PAIR_IN_ID = re.compile(r"([a-z]{2,3})(?:_[A-Za-z_]+)?-([a-z]{2,3}(?:_[A-Za-z]+)*)_#_")
_PARAGRAPH_BREAK = "\n\n"
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class _Document:
    fields: dict[str, Any]
    place: str

    def language(self, side: int) -> str:
        """The source (0) or target (1) language, from its key or the document's id; else empty."""
        pair = _PAIR_IN_ID.match(str(self.fields["doc_id"]))
        code = str(self.fields.get(("src_lang", "tgt_lang")[side]) or (pair[side + 1] if pair else "")).strip()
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
        found = self.fields.get("refs") or {}
        if not isinstance(found, dict):
            raise InputError(f'{self.place}: refs must look like {{"refA": {{"ref": "text"}}}}.')
        return {key: self.checked(ref.get("ref") if isinstance(ref, dict) else ref, key) for key, ref in found.items()}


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
        found = [refs for document in self._pair(None, language) if (refs := document.references())]
        names = [name for name in found[0] if all(name in refs for refs in found)] if found else []
        if not names:
            raise InputError(f"{self._name} has no reference, under the key refs, that covers its documents.")
        return [_paragraphs(refs[name] for refs in found) for name in names]

    def hypotheses(self, language: str | None) -> list[str]:
        return _paragraphs(document.hypothesis() for document in self._pair(None, language))

    def to_translate(self, src_lang: str, tgt_lang: str) -> list[str]:
        return _lines(document.source() for document in self._pair(src_lang, tgt_lang))

    def wrap(self, translations: Sequence[str], team: str, src_lang: str, tgt_lang: str) -> bytes:
        remaining, lines = iter(translations), []
        for document in self._pair(src_lang, tgt_lang):
            # An empty translation would add a paragraph break, so its source stands in for it.
            text = "\n".join(
                (next(remaining) or one_line(line)) if line.strip() else line for line in document.source().split("\n")
            )
            fields: dict[str, Any] = {
                key: document.fields[key] for key in ("doc_id", "dataset_id") if key in document.fields
            }
            fields |= {"tgt_lang": document.language(1) or tgt_lang, "hypothesis": text}
            lines.append(json.dumps(fields, ensure_ascii=False) + "\n")
        return "".join(lines).encode()

    def submitted(self, tgt_lang: str) -> list[str]:
        return _lines(document.hypothesis() for document in self._pair(None, tgt_lang))

    def _pair(self, src_lang: str | None, tgt_lang: str | None) -> list[_Document]:
        """The documents of one language pair. Those that state no language are taken to belong to it."""
        documents = self._documents
        for side, wanted in [(1, tgt_lang), (0, src_lang)]:
            if side and src_lang:
                documents = [doc for doc in documents if same_language(doc.language(0), src_lang)] or documents
            if offered := [document.language(side) for document in documents if document.language(side)]:
                code = choose_code(wanted, offered, f"The {('sources', 'targets')[side]} of {self._name}")
                documents = [doc for doc in documents if same_code(doc.language(side) or code, code)]
        seen = set()
        for document in documents:
            if document.fields["doc_id"] in seen:
                raise InputError(f"{document.place}: the doc_id {document.fields['doc_id']!r} occurs twice.")
            seen.add(document.fields["doc_id"])
        return documents


def _paragraphs(texts: Iterable[str]) -> list[str]:
    return [one_line(paragraph) for text in texts for paragraph in text.split(_PARAGRAPH_BREAK)]


def _lines(texts: Iterable[str]) -> list[str]:
    return [one_line(line) for text in texts for line in text.split("\n") if line.strip()]
