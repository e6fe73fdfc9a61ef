"""Reads a glossary: a table of two columns, or a TBX termbase."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from moses_ext.errors import InputError
from moses_ext.text.corpora.pairs import on_one_line
from moses_ext.text.corpora.tables import glossary_pairs
from moses_ext.text.corpora.xml_files import language_of, local_name, read_xml
from moses_ext.text.languages import has_subtags, matching_codes, same_language
from moses_ext.text.reading import format_suffix
from moses_ext.util.checksums import fingerprint
from moses_ext.util.progress import log

MAX_TERMS = 500_000
MAX_TERM_CHARS = 500
_UNWANTED = ("deprecated", "superseded", "notrecommended", "not recommended", "obsolete", "forbidden")


class Term(NamedTuple):
    source: str
    target: str
    """The same as `source` for a term that is not translated."""


class GlossaryTerms(NamedTuple):
    terms: Sequence[Term]
    key: str
    """Stands for the terms, so that a cluster's worker prepares them only once."""


def read_glossary(path: Path, src_lang: str, tgt_lang: str) -> GlossaryTerms:
    """A source may have several rows, each with a form or a synonym that is allowed."""
    if format_suffix(path) in (".tbx", ".xml"):
        rows = _termbase_rows(path, src_lang, tgt_lang)
    elif format_suffix(path) in (".tsv", ".tab", ".txt", ".csv"):
        rows = ((pair.number, pair.source, pair.target) for pair in glossary_pairs(path, src_lang, tgt_lang))
    else:
        raise InputError(f"{path}: a glossary must be named .tsv, .txt, .csv or .tbx. Save a workbook as CSV UTF-8.")
    terms: list[Term] = []
    for line, source, target in rows:
        source, target = on_one_line(source), on_one_line(target)
        if not source:
            raise InputError(f"{path}, line {line}: the translation {target!r} has no term before it.")
        if max(len(source), len(target)) > MAX_TERM_CHARS:
            raise InputError(
                f"{path}, line {line}: a term can have {MAX_TERM_CHARS} characters. Give sentences to `add`."
            )
        if len(terms) == MAX_TERMS:
            raise InputError(f"{path} has more than {MAX_TERMS:,} terms, which is the limit.")
        terms.append(Term(source, target or source))
    if not terms:
        log.warning("%s has no terms for %s and %s.", path, src_lang, tgt_lang)
    return GlossaryTerms(terms, fingerprint(terms))


def _termbase_rows(path: Path, src_lang: str, tgt_lang: str) -> Iterator[tuple[int, str, str]]:
    """Both TBX 2 and TBX 3. A concept that lacks the target language is passed over, unless it is read-only."""
    root = read_xml(path)
    if local_name(root) not in ("martif", "tbx"):
        raise InputError(f"{path} is no TBX file: it starts with <{local_name(root)}>, not <martif> or <tbx>.")
    offered = sorted(set(map(language_of, root.iter("{*}langSet", "{*}langSec"))))
    source_codes, target_codes = (_codes_for(language, offered) for language in (src_lang, tgt_lang))
    if offered and not (source_codes and target_codes):
        raise InputError(f"{path} has terms in {', '.join(offered)}, not in {src_lang} and {tgt_lang}.")
    for concept in root.iter("{*}termEntry", "{*}conceptEntry"):
        flags = concept.get("weblate-flags", "")
        targets = [_text(term) for term in _terms(concept, target_codes) if not _is_unwanted(term)]
        for source in map(_text, _terms(concept, source_codes)):
            if "read-only" in flags:
                yield concept.sourceline, source, source
            elif "forbidden" not in flags:
                yield from ((concept.sourceline, source, target) for target in targets)


def _codes_for(language: str, offered: Sequence[str]) -> list[str]:
    """A language without a region takes the terms of every region, and one with a region those without any too."""
    own = [code for code in offered if same_language(code, language)]
    if not has_subtags(language):
        return own
    return [code for code in own if code in matching_codes(language, offered) or not has_subtags(code)]


def _terms(concept: Any, codes: Sequence[str]) -> list[Any]:
    sections = [section for section in concept.iter("{*}langSet", "{*}langSec") if language_of(section) in codes]
    return [term for section in sections for term in section.iter("{*}term") if _text(term)]


def _text(element: Any) -> str:
    return "".join(element.itertext()).strip()


def _is_unwanted(term: Any) -> bool:
    notes = (note for note in term.getparent().iter("{*}termNote", "{*}administrativeStatus", "{*}usageStatus"))
    return any(_text(note).lower().startswith(_UNWANTED) for note in notes)
