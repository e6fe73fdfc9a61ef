"""Sources, references and system outputs, from plain text or from a WMT file, told apart by their content."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path

from moses_ext.text.reading import line_up, open_whole
from moses_ext.text.wmt.base import Wrappable
from moses_ext.text.wmt.jsonl import JsonlSet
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
    name = Path(path).name.lower().removesuffix(".gz")
    with open_whole(path) as file:
        head = file.head().removeprefix(BOM_UTF8)
        match = _ROOT.match(head[:10_000])
        root = match[1].lower() if match else b""
        if root in (b"srcset", b"refset", b"tstset") or name.endswith((".sgm", ".sgml")):
            return SgmlSet("\n".join(file.lines()), path)
        if root == b"dataset" or head.startswith(b"<?xml") or name.endswith(".xml"):
            return XmlSet(file.blocks(), path)
        if _JSON_DOCUMENT.match(head) or name.endswith((".jsonl", ".json")):
            return JsonlSet(file.lines(), path)
        return list(file.lines())


def read_sources(path: Path | str, language: str | None = None, target_language: str | None = None) -> list[str]:
    """The languages are checked against those that the file states, and pick one pair out of several."""
    testset = open_testset(path)
    return testset if isinstance(testset, list) else testset.sources(language, target_language)


def read_references(
    paths: Iterable[Path | str], language: str | None = None, beside: Iterable[tuple[object, list[str]]] = ()
) -> list[list[str]]:
    """One list of segments for each reference in each file, all of the same length.

    `beside` are the names and lines of sources or outputs that must have that length too; see `line_up`.
    """
    named: list[tuple[object, list[str]]] = []
    for path in paths:
        testset = open_testset(path)
        references = [testset] if isinstance(testset, list) else testset.references(language)
        for number, segments in enumerate(references, 1):
            name = f"{path} (reference {number})" if len(references) > 1 else str(path)
            named.append((name, segments))
    line_up([*named, *beside])
    return [text for _, text in named]


def read_hypotheses(path: Path | str, language: str | None = None) -> list[str]:
    """The segments of one system's output."""
    testset = open_testset(path)
    return testset if isinstance(testset, list) else testset.hypotheses(language)
