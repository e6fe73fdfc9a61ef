"""A corpus as a TMX translation memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from moses_ext.errors import InputError
from moses_ext.text.corpora.pairs import Pair
from moses_ext.text.languages import language_tag, matching_codes, normalise_language, same_language
from moses_ext.text.limits import MAX_TMX_BYTES
from moses_ext.text.markup import one_line, parse_xml
from moses_ext.text.reading import open_whole

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_FORMATTING_CODES = ("{*}bpt", "{*}ept", "{*}it", "{*}ph", "{*}ut")


def tmx_pairs(path: Path, src_lang: str, tgt_lang: str) -> Iterator[Pair]:
    """The (source, target) of each unit that has both languages."""
    from lxml import etree

    with open_whole(path, MAX_TMX_BYTES) as file:
        root = parse_xml(file.blocks(), path)
    # These hold the formatting codes of the original document, not its text.
    etree.strip_elements(root, *_FORMATTING_CODES, with_tail=False)
    offered = sorted({_variant_language(variant) for variant in root.iter("{*}tuv")})
    accepted = []
    for language in (src_lang, tgt_lang):
        if not (codes := matching_codes(language, offered)):
            raise InputError(f"{path} has no text in {language}. Its languages are: {', '.join(offered) or 'none'}.")
        if language_tag(language) == normalise_language(language):
            codes = [code for code in offered if same_language(code, language)]
        accepted.append(codes)
    for number, unit in enumerate(root.iter("{*}tu"), 1):
        texts = {_variant_language(variant): variant.find("{*}seg") for variant in unit.iter("{*}tuv")}
        pair = []
        for language, codes in zip((src_lang, tgt_lang), accepted, strict=True):
            variants = matching_codes(language, [code for code in codes if texts.get(code) is not None])
            if len(variants) > 1:
                raise InputError(
                    f"{path}, line {unit.sourceline}: this unit has {' and '.join(variants)}. "
                    "Name one of these as the language."
                )
            pair += [one_line("".join(texts[code].itertext())) for code in variants]
        if len(pair) == 2:
            yield Pair(pair[0], pair[1], number)


def _variant_language(variant: Any) -> str:
    return str(variant.get(_XML_LANG) or variant.get("lang") or "").strip().lower()
