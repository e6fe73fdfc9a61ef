"""Lining sources and system outputs up with references in JSONL, by doc_id."""

import logging
from collections.abc import Sequence
from itertools import chain, islice

from moses_ext.text.reading import line_up
from moses_ext.text.wmt.documents import Document
from moses_ext.text.wmt.jsonl import JsonlSet, own_segments
from moses_ext.text.wmt.pairs import summary

log = logging.getLogger("moses_ext")
SplitText = list[list[str]]
"""[document][segment]."""


class ScoredDocuments:
    """The documents that a file of references has for one language pair. Other files are brought into their order."""

    def __init__(
        self, references: JsonlSet, others: Sequence[JsonlSet], src_lang: str | None, tgt_lang: str | None
    ) -> None:
        self._documents = references.scored_documents(src_lang, tgt_lang, others)
        self._first = references
        log.info("Taking from %s: %s.", references.name, summary(self._documents))

    def sources(self, testset: JsonlSet) -> SplitText:
        return self._split([document.source() for document in testset.counterparts(self._documents)])

    def hypotheses(self, testset: JsonlSet) -> SplitText:
        return self._split([document.hypothesis() for document in testset.counterparts(self._documents)])

    def references(self, testset: JsonlSet) -> list[SplitText]:
        return [self._split(texts) for texts in testset.reference_texts(testset.counterparts(self._documents))]

    def from_lines(self, lines: list[str], name: object) -> SplitText:
        """For a file without ids, which has a line for each segment of the references, in their order."""
        texts = (next(iter(self._first.named_references(document).values())) for document in self._documents)
        expected = [own_segments(document, text) for document, text in zip(self._documents, texts, strict=True)]
        line_up([(self._first.name, list(chain.from_iterable(expected))), (name, lines)])
        remaining = iter(lines)
        return [list(islice(remaining, len(segments))) for segments in expected]

    def lined_up(self, texts: Sequence[SplitText]) -> list[list[str]]:
        """The segments of each text. A document in which they differ in number becomes one segment in all of them."""
        columns: list[list[str]] = [[] for _ in texts]
        uneven: list[Document] = []
        for document, *versions in zip(self._documents, *texts, strict=True):
            if len({len(segments) for segments in versions}) > 1:
                uneven.append(document)
                versions = [[" ".join(segments)] for segments in versions]
            for column, segments in zip(columns, versions, strict=True):
                column += segments
        if uneven:
            log.warning(
                "In %d of %d documents (first: %s) the files differ in the number of paragraphs or values. "
                "Each of these counts as one segment.",
                len(uneven),
                len(self._documents),
                uneven[0].id,
            )
        return columns

    def _split(self, texts: Sequence[str]) -> SplitText:
        return [document.layout.segments(text) for document, text in zip(self._documents, texts, strict=True)]
