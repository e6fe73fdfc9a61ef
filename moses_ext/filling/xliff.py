"""Fills an XLIFF file of version 1.2 or 2. A unit that has a translation, or needs none, stays as it is."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from moses_ext.errors import InputError
from moses_ext.filling.messages import Message, MessageTranslator
from moses_ext.filling.xliff_codes import CodedText
from moses_ext.text.corpora.xliff import MACHINE_MADE, as_in_memory, is_translatable, marked_sentences
from moses_ext.text.corpora.xml_files import check_root, local_name, read_xml
from moses_ext.text.languages import language_tag, same_language

_XML = "{http://www.w3.org/XML/1998/namespace}"
_UNTRANSLATED = ("new", "needs-translation")
_FOR_REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": MACHINE_MADE}
_FOR_REVIEW_2 = {"state": "initial", "subState": "moses-ext:needs-review"}


class _Gap(NamedTuple):
    unit: Any
    source: Any
    """A source, or a sentence that is marked in a segmented one."""
    holder: Any
    """The trans-unit or the segment."""


class XliffFile:
    def __init__(self, path: Path, src_lang: str, tgt_lang: str) -> None:
        self._root = root = read_xml(path, keep_all=True)
        check_root(root, "xliff", path)
        self._is_version_2 = root.get("version", "1.2").startswith("2")
        names = ("srcLang", "trgLang") if self._is_version_2 else ("source-language", "target-language")
        stating = [root] if self._is_version_2 else root.findall("{*}file")
        ours = [element for element in stating if _suits(element, names, (src_lang, tgt_lang))]
        if stating and not ours:
            stated = " to ".join(stating[0].get(name) or "any language" for name in names)
            raise InputError(f"{path} is for translating from {stated}, and the model is for {src_lang} to {tgt_lang}.")
        for element in ours:
            element.set(names[1], element.get(names[1]) or tgt_lang)
        self._units = [unit for element in ours for unit in element.iter("{*}trans-unit", "{*}unit")]

    def filled(self, translator: MessageTranslator) -> tuple[bytes, int]:
        """The new file, and how many units or segments were filled."""
        gaps = [gap for unit in self._units if is_translatable(unit) for gap in _gaps(unit)]
        coded = [CodedText(gap.source) for gap in gaps]
        messages = [
            Message(text.text, gap.source.sourceline, text.syntax) for gap, text in zip(gaps, coded, strict=True)
        ]
        stored = [_stored(gap, text, translator) for gap, text in zip(gaps, coded, strict=True)]
        for gap, text, translation in zip(gaps, coded, translator.translate(messages, stored), strict=True):
            text.write(translation, self._emptied_target(gap))
        content = etree.tostring(self._root.getroottree(), encoding="UTF-8", xml_declaration=True)
        return content + b"\n", len({gap.holder for gap in gaps})

    def _emptied_target(self, gap: _Gap) -> Any:
        """Made if need be, and marked for review."""
        is_sentence, holder = local_name(gap.source) == "mrk", gap.holder
        target = holder.find("{*}target")
        if target is None:
            target = _new_target(holder)
        if self._is_version_2:
            holder.attrib.update(_FOR_REVIEW_2)
        else:
            target.attrib.update(_FOR_REVIEW_1)
            if holder.get("approved") == "yes":
                holder.set("approved", "no")
        if is_sentence:
            if not marked_sentences(target):
                frame = deepcopy(holder.find("{*}seg-source"))
                target.text, target[:] = frame.text, list(frame)
            target = marked_sentences(target)[gap.source.get("mid")]
        target.text = None
        del target[:]
        return target


def _suits(element: Any, names: tuple[str, str], languages: tuple[str, str]) -> bool:
    stated = zip((element.get(name, "") for name in names), languages, strict=True)
    return all(same_language(code, wanted) for code, wanted in stated if language_tag(code))


def _gaps(unit: Any) -> Iterator[_Gap]:
    for holder in unit.findall("{*}segment") if local_name(unit) == "unit" else [unit]:
        source, target, segmented = (holder.find(f"{{*}}{name}") for name in ("source", "target", "seg-source"))
        if source is None or _is_empty(source):
            continue
        is_lacking = target is None or _is_empty(target) or _is_placeholder(target, source, holder)
        sentences = marked_sentences(segmented) if segmented is not None else {}
        translated = marked_sentences(target) if target is not None else {}
        if sentences and translated:
            lacking = [mid for mid in sentences if mid in translated and (is_lacking or _is_empty(translated[mid]))]
            yield from (_Gap(unit, sentences[mid], holder) for mid in lacking)
        elif is_lacking:
            yield from (_Gap(unit, own, holder) for own in sentences.values() or [source])


def _is_empty(element: Any) -> bool:
    return not "".join(element.itertext()).strip() and all(map(_is_only_a_frame, element.iterdescendants("*")))


def _is_only_a_frame(element: Any) -> bool:
    return local_name(element) in ("mrk", "g", "pc")


def _is_placeholder(target: Any, source: Any, holder: Any) -> bool:
    """Some tools copy the source into a target that they mark as untranslated."""
    is_marked = target.get("state") in _UNTRANSLATED or (
        holder.get("state") == "initial" and not holder.get("subState")
    )
    return is_marked and "".join(target.itertext()) == "".join(source.itertext())


def _new_target(holder: Any) -> Any:
    """In the place that the schema gives it, and indented like the source."""
    source = holder.find("{*}source")
    before = next(holder.iterfind("{*}seg-source"), source)
    target = holder.makeelement(source.tag.removesuffix("source") + "target")
    if source.get(f"{_XML}space") and local_name(holder) == "segment":
        target.set(f"{_XML}space", source.get(f"{_XML}space"))
    target.tail, before.tail = before.tail, holder.text
    holder.insert(holder.index(before) + 1, target)
    return target


def _stored(gap: _Gap, coded: CodedText, translator: MessageTranslator) -> str | None:
    text, literals = as_in_memory(gap.source, gap.unit)
    stored = translator.stored(text)
    return coded.from_memory(stored, literals) if stored else None
