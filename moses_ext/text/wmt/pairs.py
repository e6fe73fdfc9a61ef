"""Picking one language pair's documents out of a file that holds many, under codes of several styles."""

from collections.abc import Sequence
from dataclasses import dataclass

from moses_ext.errors import InputError
from moses_ext.text.languages import language_tag, normalise_language, same_code, same_language
from moses_ext.text.wmt.documents import Document

_SAME_SCRIPTS = {"hang": "kore"}


@dataclass(frozen=True)
class _Variety:
    """What a code says of a written language. A part that it leaves open is empty."""

    language: str
    script: str
    region: str

    @classmethod
    def of(cls, code: str) -> "_Variety":
        from babel.core import get_global

        language = normalise_language(code)
        subtags = (language_tag(code) or "").split("-")[1:]
        script = next((subtag for subtag in subtags if len(subtag) == 4), "")
        region = next((subtag for subtag in subtags if len(subtag) < 4), "")
        if region and not script:
            likely = get_global("likely_subtags")
            usual = likely.get(f"{language}_{region.upper()}") or likely.get(language)
            script = usual.split("_")[1].lower() if usual else ""
        return cls(language, _SAME_SCRIPTS.get(script, script), region)

    def written_like(self, other: "_Variety") -> bool:
        return self.language == other.language and len({self.script, other.script} - {""}) < 2


def documents_of_pair(
    documents: Sequence[Document], src_lang: str | None, tgt_lang: str | None, name: object
) -> list[Document]:
    """None accepts the only language on offer. A document that does not state a language is taken to have it."""
    chosen = list(documents)
    if src_lang:
        normalise_language(src_lang)
        chosen = [doc for doc in chosen if same_language(doc.source_language or src_lang, src_lang)]
        if not chosen:
            stated = _listed([doc.source_language for doc in documents])
            raise InputError(f"The sources of {name} are in {stated}, not in {src_lang}.")
    if offered := list(dict.fromkeys(doc.target_language for doc in chosen if doc.target_language)):
        targets = {"", *_target_codes(tgt_lang, offered, name)}
        chosen = [doc for doc in chosen if doc.target_language in targets]
    sources = [doc.source_language for doc in chosen]
    if len({normalise_language(code) for code in sources if code}) > 1:
        raise InputError(f"The sources of {name} are in {_listed(sources)}. Name one of these with --src-lang.")
    seen = set()
    for document in chosen:
        if document.id in seen:
            raise InputError(f"{document.place}: the doc_id {document.id!r} occurs twice.")
        seen.add(document.id)
    return chosen


def summary(documents: Sequence[Document]) -> str:
    """Such as `198 document(s), from eng_Latn, into deu_Latn`."""
    sources = _listed([document.source_language for document in documents])
    targets = _listed([document.target_language for document in documents])
    parts = [f"{len(documents)} document(s)", sources and f"from {sources}", targets and f"into {targets}"]
    return ", ".join(filter(None, parts))


def _target_codes(wanted: str | None, offered: list[str], name: object) -> list[str]:
    """`de` means both de_DE and deu_Latn, which is one variety in two styles; `sr` means neither of its scripts."""
    codes = _meant_by(wanted, offered) if wanted else offered
    if not codes:
        raise InputError(f"The targets of {name} are in {_listed(offered)}, not in {wanted}.")
    if not _one_variety(codes) and wanted:
        codes = [code for code in codes if same_code(code, wanted)] or codes
    if not _one_variety(codes):
        raise InputError(
            f"The targets of {name} are in {_listed(codes)}. Name one of these with --tgt-lang, "
            "which `submit`, `tune` and `evaluate` take."
        )
    return codes


def _meant_by(wanted: str, offered: list[str]) -> list[str]:
    variety = _Variety.of(wanted)
    as_spelled = [code for code in offered if code.lower() == wanted.strip().lower()]
    if as_spelled and (variety.script or variety.region):
        return as_spelled
    alike = [code for code in offered if variety.written_like(_Variety.of(code))]
    if not variety.region:
        return alike
    return [code for code in alike if _Variety.of(code).region in ("", variety.region)] or alike


def _one_variety(codes: Sequence[str]) -> bool:
    varieties = [_Variety.of(code) for code in codes]
    parts = zip(*((variety.language, variety.script, variety.region) for variety in varieties), strict=True)
    return all(len(set(values) - {""}) < 2 for values in parts)


def _listed(codes: Sequence[str]) -> str:
    return ", ".join(code for code in dict.fromkeys(codes) if code)
