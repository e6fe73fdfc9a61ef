"""Parallel corpora that come as one file: TSV, TMX and gettext catalogues."""

import gettext
import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from moses_ext.errors import InputError
from moses_ext.text.languages import language_tag, matching_codes, normalise_language, same_language
from moses_ext.text.markup import one_line, parse_xml
from moses_ext.text.reading import iter_lines, read_bytes
from moses_ext.util.progress import log

Pairs = Iterator[tuple[str, str]]

_SOURCE_HEADINGS = frozenset(["source", "src", "original", "source text"])
_TARGET_HEADINGS = frozenset(["target", "tgt", "trg", "translation", "target text"])
_ROWS_SEARCHED_FOR_HEADER = 6  # a title may stand above it
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_FORMATTING_CODES = ("{*}bpt", "{*}ept", "{*}it", "{*}ph", "{*}ut")


def read_corpus(path: Path | str, src_lang: str, tgt_lang: str) -> tuple[list[str], list[str]]:
    """The source and target sentences. Give the codes as typed: `zh-TW` picks that variant from a file."""
    for code in (src_lang, tgt_lang):
        normalise_language(code)
    readers: dict[str, Callable[[Path, str, str], Pairs]] = {
        ".tsv": _tsv_pairs,
        ".tab": _tsv_pairs,
        ".txt": _tsv_pairs,
        ".tmx": _tmx_pairs,
        ".po": _gettext_pairs,
        ".mo": _gettext_pairs,
    }
    path = Path(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in readers:
        raise InputError(
            f"{path}: a corpus in one file must be named .tsv, .tmx, .po or .mo, with or without .gz. "
            "Give two text files with --src and --tgt."
        )
    pairs = list(readers[suffix](path, src_lang, tgt_lang))
    if not pairs:
        raise InputError(f"{path} holds no translated sentence pairs.")
    return [source for source, _ in pairs], [target for _, target in pairs]


def _tsv_pairs(path: Path, src_lang: str, tgt_lang: str) -> Pairs:
    rows = [(number, line.split("\t")) for number, line in enumerate(iter_lines(path), 1) if line.strip()]
    if not rows:
        return
    # A sentence may itself stand in quotes, so they count as a spreadsheet's only on firmer evidence.
    all_quoted = all(_QUOTED.fullmatch(cell) for _, row in rows for cell in row if cell)

    def text(cell: str) -> str:
        quoted = (all_quoted or '""' in cell) and _QUOTED.fullmatch(cell)
        return (cell[1:-1].replace('""', '"') if quoted else cell).strip()

    source, target, width = 0, 1, 2
    for index, (_, row) in enumerate(rows[:_ROWS_SEARCHED_FOR_HEADER]):
        headings = [text(cell) for cell in row]
        first = _column(headings, src_lang, _SOURCE_HEADINGS)
        second = _column(headings, tgt_lang, _TARGET_HEADINGS)
        if first is not None and second is not None and first != second:
            source, target, width, rows = first, second, len(headings), rows[index + 1 :]
            break
    else:
        _warn_of_half_a_header(path, rows[0][0], [text(cell) for cell in rows[0][1]], src_lang, tgt_lang)
    for number, row in rows:
        if len(row) == 1 and all(len(other) == 1 for _, other in rows):
            raise InputError(f"{path} has no tabs. Save it with tabs between the columns, not commas or semicolons.")
        if len(row) <= max(source, target) or any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"{path}, line {number}: expected {width} columns with tabs between, found {len(row)}. "
                "A cell cannot hold a tab or a line break, and a file of more than two columns needs a header row "
                f"that names {src_lang} and {tgt_lang}."
            )
        yield text(row[source]), text(row[target])


def _warn_of_half_a_header(path: Path, number: int, cells: list[str], src_lang: str, tgt_lang: str) -> None:
    """Only a warning, since "English" or "Source" may well be a sentence of the corpus."""
    named = [_column(cells, src_lang, _SOURCE_HEADINGS), _column(cells, tgt_lang, _TARGET_HEADINGS)]
    if len(cells) == 2 and named.count(None) == 1:
        log.warning(
            "%s, line %d looks like a header, but names no column for %s. The columns are read as %s, then %s.",
            path,
            number,
            (src_lang, tgt_lang)[named.index(None)],
            src_lang,
            tgt_lang,
        )


def _column(headings: list[str], language: str, roles: frozenset[str]) -> int | None:
    found = matching_codes(language, headings) or [cell for cell in headings if cell.lower() in roles]
    return headings.index(found[0]) if found else None


def _tmx_pairs(path: Path, src_lang: str, tgt_lang: str) -> Pairs:
    from lxml import etree

    root = parse_xml(read_bytes(path), path)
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
    for unit in root.iter("{*}tu"):
        texts = {_variant_language(variant): variant.find("{*}seg") for variant in unit.iter("{*}tuv")}
        pair = []
        for language, codes in zip((src_lang, tgt_lang), accepted, strict=True):
            found = matching_codes(language, [code for code in codes if texts.get(code) is not None])
            if len(found) > 1:
                raise InputError(
                    f"{path}, line {unit.sourceline}: this unit has {' and '.join(found)}. "
                    "Name one of these as the language."
                )
            pair += [one_line("".join(texts[code].itertext())) for code in found]
        if len(pair) == 2:
            yield pair[0], pair[1]


def _variant_language(variant: Any) -> str:
    return str(variant.get(_XML_LANG) or variant.get("lang") or "").strip().lower()


def _catalogue(path: Path) -> Any:
    import polib

    try:
        if path.name.lower().endswith((".mo", ".mo.gz")):
            return polib.mofile(read_bytes(path))
        # polib would also end a line at a form feed or U+2028.
        content = "".join(" ".join(line.splitlines()) + "\n" for line in iter_lines(path))
        return polib.pofile(content + "\n", encoding="utf-8")
    except (OSError, ValueError, struct.error) as error:
        raise InputError(f"{path} is not a valid gettext catalogue: {one_line(str(error))}") from None


def _gettext_pairs(path: Path, src_lang: str, tgt_lang: str) -> Pairs:
    catalogue = _catalogue(path)
    language = catalogue.metadata.get("Language", "")
    backwards = bool(language_tag(language)) and not same_language(language, tgt_lang)
    if backwards and not same_language(language, src_lang):
        raise InputError(f"{path} holds translations into {language}, which is neither {src_lang} nor {tgt_lang}.")
    singular, plural = _plural_indices(catalogue.metadata.get("Plural-Forms", ""))
    for entry in catalogue:
        if entry.obsolete or "fuzzy" in entry.flags:
            continue
        pairs = [(entry.msgid, entry.msgstr)]
        if entry.msgid_plural:
            forms = entry.msgstr_plural
            pairs = [(entry.msgid, forms.get(singular, "")), (entry.msgid_plural, forms.get(plural, ""))]
        for message, translation in (map(one_line, pair) for pair in pairs):
            if message and translation and message not in ("translator-credits", "translator_credits"):
                yield (translation, message) if backwards else (message, translation)


def _plural_indices(header: str) -> tuple[int, int]:
    """Which of a catalogue's forms go with one thing and with several."""
    try:
        form = gettext.c2py(header.partition("plural=")[2].split(";")[0].strip())
        return form(1), form(5)
    except (ValueError, ZeroDivisionError):  # no header, or a template's "plural=EXPRESSION"
        return 0, 1
