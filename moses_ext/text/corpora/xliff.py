"""A corpus as an XLIFF file, of version 1 or 2."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from moses_ext.text.corpora.inline import Segment, literals_of, with_literals
from moses_ext.text.corpora.pairs import Pair, Wording
from moses_ext.text.corpora.translations import Translations
from moses_ext.text.corpora.xml_files import check_root, local_name, read_xml

_SENTENCE_MARKS = ".//{*}mrk[@mtype='seg']"
_UNFINISHED = frozenset(["new", "needs-translation", "needs-l10n", "needs-adaptation", "initial"])
MACHINE_MADE = "mt-suggestion"
_CODE_POINT = re.compile(r"[0-9A-Fa-f]{1,5}")


def xliff_translations(path: Path) -> list[Translations]:
    """The finished translations of each `<file>`, numbered by their units in the whole."""
    root = read_xml(path)
    check_root(root, "xliff", path)
    numbers = {unit: number for number, unit in enumerate(root.iter("{*}trans-unit", "{*}unit"), 1)}
    found = []
    for file in root.iterfind("{*}file"):
        units = file.iter("{*}trans-unit", "{*}unit")
        read = (Pair.of(numbers[unit], wording) for unit in units for wording in _unit_texts(unit))
        pairs = [pair for pair in read if pair.source and pair.target]
        origin = file.get("source-language") or root.get("srcLang")
        language = file.get("target-language") or root.get("trgLang")
        found.append(Translations(path, "unit", pairs, language, origin))
    return found


def _unit_texts(unit: Any) -> Iterator[Wording]:
    if not is_translatable(unit):
        return
    originals = _originals(unit)
    for source, target in _version_2_segments(unit) if local_name(unit) == "unit" else _version_1_segments(unit):
        if source is not None and target is not None:
            yield with_literals(_segment(source, originals), _segment(target, originals))


def as_in_memory(source: Any, unit: Any) -> tuple[str, list[str]]:
    """The text that a memory would have for an element of the unit, and the literals in it that stand for codes."""
    segment = _segment(source, _originals(unit))
    literals = literals_of(segment, Segment())
    return segment.text(literals), segment.written_codes(literals)


def _originals(unit: Any) -> dict[str, str]:
    return {data.get("id"): "".join(data.itertext()) for data in unit.iterfind("{*}originalData/{*}data")}


def is_translatable(unit: Any) -> bool:
    """The nearest element that says so decides. A converted catalogue keeps its header as a unit."""
    stated = (element.get("translate") for element in (unit, *unit.iterancestors()))
    return next(filter(None, stated), "yes") == "yes" and unit.get("restype") != "x-gettext-domain-header"


def marked_sentences(element: Any) -> dict[str, Any]:
    """Those of a source or target of version 1.2, by their ids."""
    return {mark.get("mid"): mark for mark in element.iterfind(_SENTENCE_MARKS)}


def _version_1_segments(unit: Any) -> list[tuple[Any, Any]]:
    target = unit.find("{*}target")
    if target is None or target.get("state") in _UNFINISHED or _is_unreviewed_machine_output(target):
        return []
    translated = marked_sentences(target)
    sentences = unit.findall(f"{{*}}seg-source/{_SENTENCE_MARKS}")
    if sentences and translated:
        return [(mark, translated.get(mark.get("mid"))) for mark in sentences]
    return [(unit.find("{*}source"), target)]


def _is_unreviewed_machine_output(target: Any) -> bool:
    return target.get("state-qualifier") == MACHINE_MADE and target.get("state", "").startswith("needs-review")


def _version_2_segments(unit: Any) -> list[tuple[Any, Any]]:
    """Many tools never state a state, so only one that is written down counts."""
    finished = [segment for segment in unit.iterfind("{*}segment") if segment.get("state") not in _UNFINISHED]
    return [(segment.find("{*}source"), segment.find("{*}target")) for segment in finished]


def _segment(element: Any, originals: Mapping[str, str]) -> Segment:
    segment = Segment()
    _add_content(element, segment, originals)
    return segment


def _add_content(element: Any, segment: Segment, originals: Mapping[str, str]) -> None:
    segment.add_text(element.text)
    for child in element:
        name, id = local_name(child), child.get("id")
        if not isinstance(child.tag, str):  # a comment
            pass
        elif name in ("g", "pc"):
            segment.open_pair(child, id, _original(child, originals, "Start"))
            _add_content(child, segment, originals)
            segment.close_pair(child, _original(child, originals, "End"))
        elif name in ("bpt", "bx", "sc"):
            segment.open_pair(child.get("rid") or id, id, _content(child, originals))
        elif name in ("ept", "ex", "ec"):
            segment.close_pair(child.get("rid") or child.get("startRef") or id, _content(child, originals))
        elif name in ("ph", "x", "it"):
            segment.add_code(id, _content(child, originals))
        elif name == "cp":
            segment.add_text(" " if _is_space(child.get("hex", "")) else "")
        elif child.get("mtype") != "x-sdl-deleted":  # a tracked change
            _add_content(child, segment, originals)
        segment.add_text(child.tail)


def _content(code: Any, originals: Mapping[str, str]) -> str:
    return "".join(code.itertext()) or _original(code, originals)


def _original(code: Any, originals: Mapping[str, str], half: str = "") -> str:
    """What a code stands for, where its attributes tell."""
    told = (originals.get(code.get(f"dataRef{half}")), code.get(f"disp{half}"), code.get(f"equiv{half}"))
    return next(filter(None, told), None) or code.get("equiv-text", "")


def _is_space(code_point: str) -> bool:
    """`<cp>` holds a character that XML forbids."""
    return bool(_CODE_POINT.fullmatch(code_point)) and chr(int(code_point, 16)).isspace()
