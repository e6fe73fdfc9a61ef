"""A corpus as a TMX translation memory."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from moses_ext.errors import InputError
from moses_ext.text.corpora.inline import Segment, with_literals
from moses_ext.text.corpora.pairs import OtherLanguages, Pair, warn_of_other_region
from moses_ext.text.corpora.xml_files import check_root, language_of, local_name, read_xml
from moses_ext.text.languages import has_subtags, matching_codes, same_language
from moses_ext.util.progress import log


def tmx_pairs(path: Path, src_lang: str, tgt_lang: str) -> Iterator[Pair]:
    """Each unit that has both languages."""
    root = read_xml(path)
    check_root(root, "tmx", path)
    offered = sorted({language_of(variant) for variant in root.iter("{*}tuv")})
    languages = src_lang, tgt_lang
    accepted = [_accepted_codes(language, offered, path) for language in languages]
    left_out: Counter[str] = Counter()
    for number, unit in enumerate(root.iter("{*}tu"), 1):
        segments = {language_of(variant): variant.find("{*}seg") for variant in unit.iter("{*}tuv")}
        present = [code for code, segment in segments.items() if segment is not None]
        pair, other_regions = [], []
        for language, codes in zip(languages, accepted, strict=True):
            variants = matching_codes(language, [code for code in codes if code in present])
            if len(variants) > 1:
                raise InputError(
                    f"{path}, line {unit.sourceline}: this unit has {' and '.join(variants)}. "
                    "Name one of these as the language."
                )
            if variants:
                pair.append(_segment(segments[variants[0]]))
            else:
                other_regions += matching_codes(language, present)[:1]
        if len(pair) == 2:
            yield Pair.of(number, with_literals(*pair))
        elif len(pair) + len(other_regions) == 2:
            left_out[" and ".join(other_regions)] += 1
    for codes_of_units, count in left_out.items():
        log.warning(
            "%s: left out %d units in %s. A language that is given without its region takes them all.",
            path,
            count,
            codes_of_units,
        )


def _accepted_codes(language: str, offered: list[str], path: Path) -> list[str]:
    codes = matching_codes(language, offered)
    if not codes:
        raise OtherLanguages(f"{path} has no text in {language}. Its languages are: {', '.join(offered) or 'none'}.")
    warn_of_other_region(language, codes, path)
    if not has_subtags(language):
        codes = [code for code in offered if same_language(code, language)]
    if len(codes) > 1:
        log.info("%s: %s are all read as %s.", path, ", ".join(codes), language)
    return codes


def _segment(element: Any) -> Segment:
    segment = Segment()
    _add_content(element, segment)
    return segment


def _add_content(element: Any, segment: Segment) -> None:
    """`i` joins the halves of a pair, and `x` a code to its translation."""
    segment.add_text(element.text)
    for child in element:
        name, content = local_name(child), "".join(child.itertext())
        if name == "bpt":
            id = child.get("x") or (None if content else child.get("i"))
            segment.open_pair(child.get("i"), id, content)
        elif name == "ept":
            segment.close_pair(child.get("i"), content)
        elif name in ("ph", "it", "ut"):
            segment.add_code(child.get("x"), content)
        else:
            _add_content(child, segment)
        segment.add_text(child.tail)
