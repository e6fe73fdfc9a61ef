"""WMT's SGML, used until 2020. It is not XML: published sets have bare `&` and `<` in their text."""

import html
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn, Self

from moses_ext.errors import InputError
from moses_ext.text.languages import language_tag, normalise_language, same_language
from moses_ext.text.markup import one_line

_TAG = re.compile(r"<(?P<closing>/?)(?P<name>srcset|refset|tstset|doc|seg)(?P<attributes>\s[^<>]*)?>", re.IGNORECASE)
_SEGMENT_END = re.compile(r"</seg\s*>|(?P<next_segment><seg\s+id\s*=)", re.IGNORECASE)
_DEPTHS = {"doc": 2, "seg": 3}
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")


@dataclass
class _Element:
    """`span` covers the start tag of a set or a document, and the whole of a segment."""

    name: str
    attributes: dict[str, str]
    span: tuple[int, int]
    text: str = ""
    children: list["_Element"] = field(default_factory=list)
    end_tag: tuple[int, int] = (0, 0)


class SgmlSet:
    def __init__(self, text: str, name: object) -> None:
        self._text, self._name = text, name
        self._sets = self._parse()

    def sources(self, language: str | None, target_language: str | None) -> list[str]:
        return self._only(self._texts(["srcset"], "srclang", language), "source texts")

    def references(self, language: str | None, source_language: str | None = None) -> list[list[str]]:
        # WMT's source file for one direction is the reference for the other.
        if all(group.name == "srcset" for group in self._sets):
            return [self.sources(language, None)]
        return list(self._texts(["refset"], "trglang", language).values())

    def hypotheses(self, language: str | None) -> list[str]:
        return self._only(self._texts(["tstset", "refset"], "trglang", language), "systems")

    def to_translate(self, src_lang: str, tgt_lang: str) -> list[str]:
        lines = self.sources(src_lang, tgt_lang)
        if len(self._sets) > 1:
            self._fail(self._sets[1].span[0], "a test set to translate holds one <srcset> and no other set")
        self._check_language(self._sets[0], "trglang", tgt_lang)
        self._require(self._sets[0], "setid", "srclang")
        return lines

    def wrap(self, translations: Sequence[str], team: str, src_lang: str, tgt_lang: str) -> bytes:
        source = self._sets[0]
        remaining = iter(translations)
        edits = [(source.span, _start_tag("tstset", {"trglang": normalise_language(tgt_lang)} | source.attributes))]
        for document in source.children:
            edits.append((document.span, _start_tag("doc", {"sysid": ""} | document.attributes | {"sysid": team})))
            for segment in document.children:
                text = html.escape(next(remaining), quote=False)
                edits.append((segment.span, f"{_start_tag('seg', segment.attributes)}{text}</seg>"))
        edits.append((source.end_tag, "</tstset>"))
        pieces = []
        done = 0
        for (start, end), replacement in edits:
            pieces += [self._text[done:start], replacement]
            done = end
        return "".join([*pieces, self._text[done:].rstrip(), "\n"]).lstrip().encode()

    def is_answered_by(self, submission: Self, translations: Sequence[str], src_lang: str, tgt_lang: str) -> bool:
        return submission.hypotheses(tgt_lang) == list(translations)

    def _parse(self) -> list[_Element]:
        """One pass over the tags that matter. Others, such as <p> and <hl>, stay in the text between them."""
        root = _Element("", {}, (0, 0))
        unclosed = [root]
        position = 0
        while tag := _TAG.search(self._text, position):
            name = tag["name"].lower()
            position = tag.end()
            if tag["closing"]:
                if name != unclosed[-1].name:
                    self._fail(tag.start(), f"</{name}> closes nothing that is open here")
                unclosed.pop().end_tag = tag.span()
                continue
            if len(unclosed) != _DEPTHS.get(name, 1):
                self._fail(tag.start(), f"<{name}> is out of place: a set holds <doc>, and a <doc> holds <seg>")
            element = _Element(name, _attributes(tag["attributes"] or ""), tag.span())
            unclosed[-1].children.append(element)
            if name != "seg":
                unclosed.append(element)
                continue
            end = _SEGMENT_END.search(self._text, position)
            if not end or end["next_segment"]:
                self._fail(tag.start(), "this <seg> is never closed")
            element.text = one_line(_decoded(self._text[position : end.start()]))
            element.span = (tag.start(), end.end())
            position = end.end()
        if len(unclosed) > 1:
            self._fail(unclosed[-1].span[0], f"this <{unclosed[-1].name}> is never closed; is the file cut short?")
        return root.children

    def _texts(self, kinds: list[str], language_key: str, language: str | None) -> dict[str, list[str]]:
        """{system: its segments}, from the first kind of set that is there, in the first system's order."""
        kind = next((kind for kind in kinds if any(group.name == kind for group in self._sets)), None)
        if kind is None:
            raise InputError(f"{self._name} has no <{kinds[0]}>. Is it the right file of the test set?")
        systems: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for group in (group for group in self._sets if group.name == kind):
            self._check_language(group, language_key, language)
            for document in group.children:
                labels = group.attributes | document.attributes
                system = ""
                if kind != "srcset":
                    system = labels.get("refid") or labels.get("sysid", "")
                segments = self._segments(document)
                if labels["docid"] in systems[system]:
                    self._fail(document.span[0], f"the document {labels['docid']!r} occurs twice")
                systems[system][labels["docid"]] = segments
        if not systems:
            raise InputError(f"{self._name} holds no documents.")
        first_name, first = next(iter(systems.items()))
        for system, documents in systems.items():
            for docid in sorted(first.keys() | documents.keys()):
                if len(first.get(docid, [])) != len(documents.get(docid, [])):
                    raise InputError(
                        f"{self._name}: {first_name!r} and {system!r} differ in the segments of {docid!r}."
                    )
        return {system: [text for docid in first for text in texts[docid]] for system, texts in systems.items()}

    def _segments(self, document: _Element) -> list[str]:
        self._require(document, "docid")
        if not document.children:
            self._fail(document.span[0], "this <doc> has no segments")
        texts: dict[str, str] = {}
        for segment in document.children:
            self._require(segment, "id")
            if segment.attributes["id"] in texts:
                self._fail(segment.span[0], f"the segment id {segment.attributes['id']} occurs twice in its <doc>")
            texts[segment.attributes["id"]] = segment.text
        return list(texts.values())

    def _only(self, texts: dict[str, list[str]], what: str) -> list[str]:
        if len(texts) > 1:
            raise InputError(f"{self._name} holds several {what}: {', '.join(texts)}. Give a file with one.")
        return next(iter(texts.values()))

    def _check_language(self, group: _Element, key: str, wanted: str | None) -> None:
        stated = group.attributes.get(key, "any").strip().lower()
        # WMT wrote Czech as "cz" in its early years.
        stated = "cs" if stated == "cz" else stated
        if wanted and stated != "any" and language_tag(stated) and not same_language(stated, wanted):
            self._fail(group.span[0], f"{key} is {stated}, not {wanted}")

    def _require(self, element: _Element, *keys: str) -> None:
        for key in keys:
            if not element.attributes.get(key):
                self._fail(element.span[0], f"this <{element.name}> has no {key}")

    def _fail(self, position: int, cause: str) -> NoReturn:
        line = self._text.count("\n", 0, position) + 1
        raise InputError(f"{self._name}, line {line}: {cause}.")


def _attributes(text: str) -> dict[str, str]:
    """A value may stand in either kind of quotes or in none, and only one of the three groups has it."""
    return {key.lower(): _decoded("".join(groups)) for key, *groups in _ATTRIBUTE.findall(text)}


def _decoded(text: str) -> str:
    """Only complete entities: `R&D` and a URL's `&copy=1` are text."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _start_tag(name: str, attributes: dict[str, str]) -> str:
    tag = f"<{name}"
    for key, value in attributes.items():
        escaped = html.escape(value, quote=False).replace('"', "&quot;")
        tag += f' {key}="{escaped}"'
    return f"{tag}>"
