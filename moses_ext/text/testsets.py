"""Sources, references and system outputs, from plain text or from a WMT file, told apart by their content."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.text.bilingual import refuse_bilingual
from moses_ext.text.languages import same_language
from moses_ext.text.reading import format_suffix, line_up, open_whole
from moses_ext.text.wmt.base import Wrappable
from moses_ext.text.wmt.jsonl import JsonlSet
from moses_ext.text.wmt.matching import ScoredDocuments
from moses_ext.text.wmt.sgml import SgmlSet
from moses_ext.text.wmt.xml import XmlSet

# The first element, after any declaration, comments and document type.
_ROOT = re.compile(
    rb"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>|<mteval>)*+<(\w+)[\s>]",
    re.DOTALL | re.IGNORECASE,
)
_JSON_DOCUMENT = re.compile(rb'\s*\{[^\n]*"doc_id"\s*:')


def open_testset(path: Path | str) -> Wrappable | list[str]:
    """The WMT file at `path`, or its lines if it is plain text."""
    suffix = format_suffix(path)
    with open_whole(path) as file:
        head = file.head().removeprefix(BOM_UTF8)
        refuse_bilingual(head, path)
        match = _ROOT.match(head[:10_000])
        root = match[1].lower() if match else b""
        if root in (b"srcset", b"refset", b"tstset") or suffix in (".sgm", ".sgml"):
            return SgmlSet("\n".join(file.lines()), path)
        if root == b"dataset" or head.startswith(b"<?xml") or suffix == ".xml":
            return XmlSet(file.blocks(), path)
        if _JSON_DOCUMENT.match(head) or suffix in (".jsonl", ".json"):
            return JsonlSet(file.lines(), path)
        return list(file.lines())


def target_code(model_language: str, chosen: str | None) -> str:
    """The code that picks a model's documents out of a test set: the user's, which must be of the same language."""
    if chosen and not same_language(chosen, model_language):
        raise InputError(
            f"The model translates into {model_language}, not into {chosen}. "
            "--tgt-lang only chooses among the scripts or regions of that language."
        )
    return chosen or model_language


def read_sources(path: Path | str, language: str | None = None, target_language: str | None = None) -> list[str]:
    """The languages are checked against those that the file states, and pick one pair out of several."""
    testset = open_testset(path)
    return testset if isinstance(testset, list) else testset.sources(language, target_language)


def read_references(
    paths: Iterable[Path | str], language: str | None = None, source_language: str | None = None
) -> list[list[str]]:
    """One list of segments for each reference in each file, all of the same length."""
    return read_outputs_and_references([], list(paths), source_language, language).references


def read_hypotheses(path: Path | str, language: str | None = None) -> list[str]:
    """The segments of one system's output, in the file's own order."""
    testset = open_testset(path)
    return testset if isinstance(testset, list) else testset.hypotheses(language)


@dataclass(frozen=True)
class ParallelTexts:
    """A list of segments for each source or output, and for each reference. All correspond one to one."""

    texts: list[list[str]]
    references: list[list[str]]
    by_document: bool
    """Whether the references are JSONL, whose segments are paragraphs or whole documents."""


def read_source_and_references(
    source: Path | str, references: Sequence[Path | str], src_lang: str | None, tgt_lang: str | None
) -> ParallelTexts:
    return _read_with_references([source], references, src_lang, tgt_lang, are_sources=True)


def read_outputs_and_references(
    outputs: Sequence[Path | str], references: Sequence[Path | str], src_lang: str | None, tgt_lang: str | None
) -> ParallelTexts:
    return _read_with_references(outputs, references, src_lang, tgt_lang, are_sources=False)


def _read_with_references(
    paths: Sequence[Path | str],
    reference_paths: Sequence[Path | str],
    src_lang: str | None,
    tgt_lang: str | None,
    are_sources: bool,
) -> ParallelTexts:
    """JSONL files are matched by doc_id if a reference is among them. All else goes by position; see `line_up`."""
    opened = {path: open_testset(path) for path in dict.fromkeys([*paths, *reference_paths])}

    def lines_of(path: Path | str) -> list[str]:
        testset = opened[path]
        if isinstance(testset, list):
            return list(testset)
        return testset.sources(src_lang, tgt_lang) if are_sources else testset.hypotheses(tgt_lang)

    def references_of(path: Path | str) -> list[tuple[object, list[str]]]:
        testset = opened[path]
        streams = [list(testset)] if isinstance(testset, list) else testset.references(tgt_lang, src_lang)
        if len(streams) == 1:
            return [(path, streams[0])]
        return [(f"{path} (reference {number})", stream) for number, stream in enumerate(streams, 1)]

    with_ids = {path: testset for path, testset in opened.items() if isinstance(testset, JsonlSet)}
    first = next((with_ids[path] for path in reference_paths if path in with_ids), None)
    if first is None:
        texts = [lines_of(path) for path in paths]
        references = [reference for path in reference_paths for reference in references_of(path)]
        line_up([*references, *zip(paths, texts, strict=True)])
        return ParallelTexts(texts, [stream for _, stream in references], by_document=False)

    documents = ScoredDocuments(first, list(with_ids.values()), src_lang, tgt_lang)
    by_id = documents.sources if are_sources else documents.hypotheses
    split = [
        by_id(with_ids[path]) if path in with_ids else documents.from_lines(lines_of(path), path) for path in paths
    ]
    for path in reference_paths:
        if path in with_ids:
            split += documents.references(with_ids[path])
        else:
            split += [documents.from_lines(stream, name) for name, stream in references_of(path)]
    columns = documents.lined_up(split)
    return ParallelTexts(columns[: len(paths)], columns[len(paths) :], by_document=True)
