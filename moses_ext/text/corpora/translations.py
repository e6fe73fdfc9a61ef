"""Catalogues and XLIFF files each translate into one language. Which of them serve a language pair, and which way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.text.corpora.pairs import FilePairs, OtherLanguages, Pair, warn_of_other_region
from moses_ext.text.languages import language_tag, matching_codes, same_language
from moses_ext.util.progress import log

_USUAL_ORIGIN = "en"
_CHANGED_IN_OWN_LANGUAGE = 0.25


@dataclass(frozen=True)
class Translations:
    path: Path
    counted: str
    """As in `Places`."""
    pairs: Sequence[Pair]
    language: str | None
    """That of the translations, as the file spells it."""
    origin: str | None = None
    """That of the messages. A catalogue does not state it."""

    @property
    def tag(self) -> str | None:
        return language_tag(self.language or "")

    def leads(self, origin: str, language: str) -> bool:
        """Whether nothing that the file states speaks against this direction."""
        stated = ((self.origin, origin), (self.language, language))
        return all(same_language(code, wanted) for code, wanted in stated if code and language_tag(code))


def choose_pairs(offered: Sequence[Translations], src_lang: str, tgt_lang: str, where: Path) -> list[FilePairs]:
    """The pairs for these languages. Those of a file that translates into `src_lang` are reversed."""
    forward = [part for part in offered if part.leads(src_lang, tgt_lang)]
    backward = [part for part in offered if part.leads(tgt_lang, src_lang) and not part.leads(src_lang, tgt_lang)]
    if offered and not forward and not backward:
        directions = dict.fromkeys(map(_direction, offered))
        raise OtherLanguages(
            f"{where} holds translations {', '.join(directions)}, not between {src_lang} and {tgt_lang}."
        )
    if len({part.tag for part in offered}) > 1 and not same_language(src_lang, tgt_lang):
        forward, backward = _without_own_language(forward), _without_own_language(backward)
    if _has_catalogue(forward) and _has_catalogue(backward):
        if same_language(src_lang, _USUAL_ORIGIN):
            backward = _without_catalogues(backward)
        elif same_language(tgt_lang, _USUAL_ORIGIN):
            forward = _without_catalogues(forward)
        else:
            raise InputError(
                f"{where} has catalogues for both {src_lang} and {tgt_lang}, so their messages seem to be in a third "
                "language. Give the messages' language as --src-lang or --tgt-lang."
            )
    chosen = [FilePairs.of(part.pairs, part.path, part.counted) for part in _one_variant(forward, tgt_lang, where)]
    for part in _one_variant(backward, src_lang, where):
        chosen.append(FilePairs.of(part.pairs, part.path, part.counted).reversed())
    return chosen


def _direction(part: Translations) -> str:
    named = [f"{word} {code}" for word, code in (("from", part.origin), ("into", part.language)) if code]
    return " ".join(named)


def _has_catalogue(parts: Sequence[Translations]) -> bool:
    return any(not part.origin for part in parts)


def _without_catalogues(parts: Sequence[Translations]) -> list[Translations]:
    return [part for part in parts if part.origin]


def _without_own_language(parts: list[Translations]) -> list[Translations]:
    """A project often has catalogues for the language of its messages too, in which few of them change."""
    is_changed = [pair.source != pair.target for part in parts if not part.origin for pair in part.pairs]
    return parts if sum(is_changed) > _CHANGED_IN_OWN_LANGUAGE * len(is_changed) else _without_catalogues(parts)


def _one_variant(parts: Sequence[Translations], language: str, where: Path) -> list[Translations]:
    """Variants such as `sr` and `sr@latin` translate the same messages, and would be mixed."""
    counts: Counter[str] = Counter()
    for part in parts:
        if part.tag:
            counts[part.tag] += len(part.pairs)
    variants = matching_codes(language, counts)
    if len(variants) > 1:
        raise InputError(f"{where} has translations into {', '.join(variants)}. Name one of these as the language.")
    warn_of_other_region(language, variants, where)
    if others := [f"{count:,} in {tag}" for tag, count in counts.items() if tag not in variants and count]:
        log.warning("%s: read the translations in %s, and left out %s.", where, variants[0], ", ".join(others))
    return [part for part in parts if not part.tag or part.tag in variants]
