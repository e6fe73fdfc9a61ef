"""WMT's JSON Lines, used from 2025: an object for each document, and many language pairs in one file."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

from moses_ext.errors import InputError
from moses_ext.text.languages import same_code
from moses_ext.text.wmt.documents import Document, DocumentId
from moses_ext.text.wmt.pairs import documents_of_pair, summary

log = logging.getLogger("moses_ext")


class JsonlSet:
    """The segment for scoring is the paragraph, the HTML block or the JSON value."""

    def __init__(self, lines: Iterable[str], name: object) -> None:
        self.name = name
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
            self._documents.append(Document(fields, place))
        if not self._documents:
            raise InputError(f"{name} holds no documents.")

    def sources(self, language: str | None, target_language: str | None) -> list[str]:
        documents = documents_of_pair(self._documents, language, target_language, self.name)
        scored = [document for document in documents if document.references()] or documents
        return [segment for document in scored for segment in own_segments(document, document.source())]

    def references(self, language: str | None, source_language: str | None = None) -> list[list[str]]:
        documents = self.scored_documents(source_language, language)
        return [
            [segment for doc, text in zip(documents, texts, strict=True) for segment in own_segments(doc, text)]
            for texts in self.reference_texts(documents)
        ]

    def hypotheses(self, language: str | None) -> list[str]:
        documents = documents_of_pair(self._documents, None, language, self.name)
        return [segment for document in documents for segment in document.layout.segments(document.hypothesis())]

    def scored_documents(
        self, src_lang: str | None, tgt_lang: str | None, others: Sequence[Self] = ()
    ) -> list[Document]:
        """One pair's documents that have references. Pairs that one of `others` has nothing of are not on offer."""
        documents = [document for document in self._documents if self.named_references(document)]
        if not documents:
            raise InputError(f"{self.name} has no references under the key refs. Is it the right file of the test set?")
        shared = documents
        for other in others:
            pairs = {_pair(document) for document in shared if document.id in other._by_id}
            shared = [document for document in shared if _pair(document) in pairs]
        name = f"the references in {self.name}"
        if shared:
            try:
                return documents_of_pair(shared, src_lang, tgt_lang, name)
            except InputError:
                # If the references have the pair that was asked for, it is `counterparts` that names the cause.
                if not (src_lang or tgt_lang):
                    raise
        return documents_of_pair(documents, src_lang, tgt_lang, name)

    def counterparts(self, documents: Sequence[Document]) -> list[Document]:
        """This file's document for each of another file's, by doc_id."""
        if missing := [document for document in documents if document.id not in self._by_id]:
            raise InputError(
                f"{self.name} lacks {len(missing)} of the {len(documents)} documents of this language pair. "
                f"The first is {missing[0].id!r} ({missing[0].place})."
            )
        found = []
        for document in documents:
            namesakes = self._by_id[document.id]
            first, *others = [doc for doc in namesakes if _has_target_of(doc, document)] or namesakes
            if others:
                raise InputError(f"{others[0].place}: the doc_id {document.id!r} occurs twice.")
            found.append(first)
        return found

    def reference_texts(self, documents: Sequence[Document]) -> list[list[str]]:
        """[reference][document], for each name that all of this file's `documents` have; else each one's first."""
        by_document = [self.named_references(document) for document in documents]
        for document, references in zip(documents, by_document, strict=True):
            if not references:
                raise InputError(f"{document.place}: this document has no reference under the key refs.")
        names = [name for name in by_document[0] if all(name in references for references in by_document)]
        if not names:
            log.warning("No one reference of %s covers all documents, so each document's first is used.", self.name)
            return [[next(iter(references.values())) for references in by_document]]
        return [[references[name] for references in by_document] for name in names]

    def to_translate(self, src_lang: str, tgt_lang: str) -> list[str]:
        documents = documents_of_pair(self._documents, src_lang, tgt_lang, self.name)
        log.info("Translating %s.", summary(documents))
        has_other_pairs = len(documents) < len(self._documents)
        if has_other_pairs and (unstated := sum(not document.source_language for document in documents)):
            log.warning(
                "%d of the %d documents to translate do not name their source language, and are taken to be in %s. "
                "If %s has this target for other sources too, give its documents a src_lang.",
                unstated,
                len(documents),
                src_lang,
                self.name,
            )
        lines: list[str] = []

        def note(line: str) -> str:
            lines.append(line)
            return line

        for document in documents:
            document.layout.rewrite(document.source(), note)
        return lines

    def wrap(self, translations: Sequence[str], team: str, src_lang: str, tgt_lang: str) -> bytes:
        remaining = iter(translations)
        lines = []
        for document in documents_of_pair(self._documents, src_lang, tgt_lang, self.name):
            # An empty translation would change the number of segments, so its source stands in for it.
            text = document.layout.rewrite(document.source(), lambda line: next(remaining) or line)
            fields: dict[str, Any] = {
                key: document.fields[key] for key in ("doc_id", "dataset_id") if key in document.fields
            }
            fields |= {"tgt_lang": document.target_language or tgt_lang, "hypothesis": text}
            lines.append(json.dumps(fields, ensure_ascii=False) + "\n")
        return "".join(lines).encode()

    def is_answered_by(self, submission: Self, translations: Sequence[str], src_lang: str, tgt_lang: str) -> bool:
        documents = documents_of_pair(self._documents, src_lang, tgt_lang, self.name)
        return all(
            document.layout.shape(document.source()) == document.layout.shape(answer.hypothesis())
            for document, answer in zip(documents, submission.counterparts(documents), strict=True)
        )

    def named_references(self, document: Document) -> dict[str, str]:
        """WMT also publishes references in the form of a system's output."""
        if not self._has_refs and "hypothesis" in document.fields:
            return {"hypothesis": document.hypothesis()}
        return document.references()

    @cached_property
    def _has_refs(self) -> bool:
        return any("refs" in document.fields for document in self._documents)

    @cached_property
    def _by_id(self) -> dict[DocumentId, list[Document]]:
        by_id = defaultdict(list)
        for document in self._documents:
            by_id[document.id].append(document)
        return dict(by_id)


def own_segments(document: Document, text: str) -> list[str]:
    """The segments of the document's source or reference: one, unless its source and references have equally many."""
    texts = [text, *document.references().values()]
    if document.has_source:
        texts.append(document.source())
    segments, *others = map(document.layout.segments, texts)
    return segments if all(len(other) == len(segments) for other in others) else [" ".join(segments)]


def _pair(document: Document) -> tuple[str, str]:
    return document.source_language, document.target_language


def _has_target_of(document: Document, other: Document) -> bool:
    return same_code(document.target_language, other.target_language)
