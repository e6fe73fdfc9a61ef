"""WMT's XML, used from 2021 to 2024: each document holds its source, references and system outputs."""

import copy
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, Self

from moses_ext.errors import InputError
from moses_ext.text.languages import choose_code, normalise_language, same_code, same_language
from moses_ext.text.markup import one_line, parse_xml

log = logging.getLogger("moses_ext")


class XmlSet:
    """Test suites have no references, so they are translated for a submission but left out of scoring."""

    def __init__(self, blocks: Iterable[bytes], name: object) -> None:
        self._name = name
        self._root = parse_xml(blocks, name)
        self._documents = list(self._root.iter("doc"))
        if self._root.tag != "dataset" or not self._documents:
            self._fail(self._root, "a WMT test set is a <dataset> that holds <doc> elements")
        for document in self._documents:
            if len(document.findall("src")) != 1:
                self._fail(document, "a <doc> must have exactly one <src>")
        self._scored = [doc for doc in self._documents if doc.get("testsuite") is None] or self._documents

    def sources(self, language: str | None, target_language: str | None) -> list[str]:
        return self._sources(self._scored, language)

    def references(self, language: str | None, source_language: str | None = None) -> list[list[str]]:
        return list(self._translations(self._scored, "ref", "translator", language).values())

    def hypotheses(self, language: str | None) -> list[str]:
        return self._only_system(self._scored, language)

    def to_translate(self, src_lang: str, tgt_lang: str) -> list[str]:
        required = {"dataset": ["id"], "collection": ["id"], "doc": ["id", "origlang"], "src": ["lang"]}
        for element in self._root.iter(*required):
            for key in required[element.tag]:
                if element.get(key) is None:
                    self._fail(element, f"this <{element.tag}> has no {key}")
        for segment in self._root.iterfind(".//src//seg"):
            if segment.getparent().tag != "p" or not re.fullmatch("0*[1-9][0-9]*", segment.get("id", "").strip()):
                self._fail(segment, "a <seg> must stand in a <p>, with a positive whole number as its id")
        return self._sources(self._documents, src_lang)

    def wrap(self, translations: Sequence[str], team: str, src_lang: str, tgt_lang: str) -> bytes:
        from lxml import etree

        root = copy.deepcopy(self._root)
        remaining = iter(translations)
        etree.strip_elements(root, "ref", "hyp")
        for source in root.findall(".//doc/src"):
            hypothesis = etree.Element("hyp", system=team, lang=normalise_language(tgt_lang))
            for paragraph in source.iter("p"):
                translated = etree.SubElement(hypothesis, "p")
                for segment in paragraph.iter("seg"):
                    etree.SubElement(translated, "seg", dict(segment.attrib)).text = next(remaining)
            source.addnext(hypothesis)  # the schema wants it before any <supplemental>
        etree.indent(root)
        return bytes(etree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"

    def is_answered_by(self, submission: Self, translations: Sequence[str], src_lang: str, tgt_lang: str) -> bool:
        return submission._only_system(submission._documents, tgt_lang) == list(translations)

    def _sources(self, documents: list[Any], language: str | None) -> list[str]:
        texts: list[str] = []
        for source in (document.find("src") for document in documents):
            if language and not same_language(source.get("lang", language), language):
                self._fail(source, f"the source is in {source.get('lang')}, not in {language}")
            texts += self._segments(source).values()
        return texts

    def _only_system(self, documents: list[Any], language: str | None) -> list[str]:
        systems = self._translations(documents, "hyp", "system", language)
        if len(systems) > 1:
            raise InputError(f"{self._name} holds several systems: {', '.join(systems)}. Give a file with one.")
        return next(iter(systems.values()))

    def _translations(self, documents: list[Any], tag: str, key: str, language: str | None) -> dict[str, list[str]]:
        """{author: segments in the source's order}, for each author who translated every segment."""
        offered = [element.get("lang", "") for document in documents for element in document.iter(tag)]
        if not offered:
            raise InputError(f"{self._name} has no <{tag}> elements. Is it the right file of the test set?")
        code = choose_code(language, offered, f"The <{tag}> elements of {self._name}")
        authors: dict[str, list[str]] = defaultdict(list)
        total = 0
        for document in documents:
            ids = self._segments(document.find("src"))
            total += len(ids)
            elements = [element for element in document.iter(tag) if same_code(element.get("lang", ""), code)]
            by_author = {element.get(key, ""): element for element in elements}
            if len(by_author) < len(elements):
                self._fail(document, f"two <{tag}> elements of this <doc> have the same {key}")
            for author, element in by_author.items():
                texts = self._segments(element)
                authors[author] += [texts[number] for number in ids if number in texts]
        complete = {author: texts for author, texts in authors.items() if len(texts) == total}
        partial = "; ".join(
            f"{f'<{tag}> {author}'.strip()} has {len(texts)} of {total} segments"
            for author, texts in authors.items()
            if author not in complete
        )
        if not complete:
            raise InputError(f"{self._name} has no complete <{tag}>: {partial}.")
        if partial:
            log.warning("Left out of %s: %s", self._name, partial)
        return complete

    def _segments(self, element: Any) -> dict[str, str]:
        texts: dict[str, str] = {}
        for segment in element.iter("seg"):
            number = segment.get("id", "").strip()
            if number in texts:
                self._fail(segment, f"the segment id {number!r} occurs twice in its <{element.tag}>")
            texts[number] = one_line("".join(segment.itertext()))
        return texts

    def _fail(self, element: Any, cause: str) -> NoReturn:
        raise InputError(f"{self._name}, line {element.sourceline}: {cause}.")
