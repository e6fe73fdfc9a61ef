"""Finds the pairs of one corpus that are plainly no translations, by what the rest of that corpus shows.

Each test needs evidence, so a short pair or a small corpus passes.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from moses_ext.text.escaping import unescape
from moses_ext.text.numbered import NumberedText

Sentences = Sequence[Sequence[str]]

COPY, WRONG_SCRIPT = "an untranslated copy", "a side in the wrong script"
_FEWEST_WORDS = 4
# A word belongs to one language if that side has it so often, and so many times as often as the other.
_FEWEST_OCCURRENCES, _ONE_SIDED = 3, 5
_ONE_SIDED_SHARE = 2 / 3
_USUAL_SCRIPT_SHARE = 0.25
_FEWEST_LINES, _SAMPLED_LINES = 100, 5000
_WRITTEN_WITH_HAN = ("HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO", "IDEOGRAPHIC")


def textual_faults(source: Sentences, target: Sentences) -> dict[int, str]:
    """The rows that are untranslated or in the wrong script, each with its fault."""
    source, target = NumberedText.of(source), NumberedText.of(target)
    faults = dict.fromkeys(_in_wrong_script(source, target), WRONG_SCRIPT)
    faults |= dict.fromkeys(_in_wrong_script(target, source), WRONG_SCRIPT)
    faults |= dict.fromkeys(_untranslated(source, target), COPY)
    return faults


def _untranslated(source: NumberedText, target: NumberedText) -> list[int]:
    """Copies whose words the other pairs do translate. A name, a command or a formula is rightly left alone."""
    source_initials, target_initials = (
        np.array([word[:1] for word in side.words])[side.tokens[side.starts[:-1]]] for side in (source, target)
    )
    may_be_copy = (source.lengths >= _FEWEST_WORDS) & (source_initials == target_initials)
    copies = [row for row in np.flatnonzero(may_be_copy).tolist() if _is_copy(source[row], target[row])]
    if not copies:
        return []
    counts = [_word_counts(side) - _word_counts(side.select(copies)) for side in (source, target)]

    def is_in_one_language(words: Sequence[str], here: Counter[str], there: Counter[str]) -> bool:
        one_sided = sum(here[word] >= max(_FEWEST_OCCURRENCES, _ONE_SIDED * there[word]) for word in words)
        return one_sided >= max(_FEWEST_WORDS, _ONE_SIDED_SHARE * len(words))

    def is_untranslated(words: Sequence[str]) -> bool:
        return is_in_one_language(words, counts[0], counts[1]) or is_in_one_language(words, counts[1], counts[0])

    return [row for row in copies if is_untranslated(_words(source[row]))]


def _word_counts(text: NumberedText) -> Counter[str]:
    return Counter(dict(zip(text.words, text.counts().tolist(), strict=True)))


def _is_copy(source: Sequence[str], target: Sequence[str]) -> bool:
    """Marks may differ, and each language's rules may have cut the text in other places. Prose is mostly words."""
    words = _words(source)
    return "".join(words) == "".join(_words(target)) and 2 * len(words) > len(source)


def _in_wrong_script(side: NumberedText, other_side: NumberedText) -> list[int]:
    """Sentences without a word in the side's usual scripts. Words that the other side has too may be names."""
    if len(side) < _FEWEST_LINES:
        return []
    usual = _usual_scripts(side)
    rows = []
    for row in np.flatnonzero(~side.sentences_with(lambda word: _script(word) in usual)).tolist():
        words, other_words = _words(side[row]), _words(other_side[row])
        own_words = set(words) - set(other_words)
        if max(len(words), len(other_words)) >= _FEWEST_WORDS and 2 * len(own_words) > len(words):
            rows.append(row)
    return rows


def _usual_scripts(side: Sentences) -> set[str]:
    main_scripts: Counter[str] = Counter()
    for tokens in side[:: len(side) // _SAMPLED_LINES + 1]:
        if scripts := Counter(filter(None, map(_script, tokens))):
            main_scripts[scripts.most_common(1)[0][0]] += 1
    enough = min(_USUAL_SCRIPT_SHARE * main_scripts.total(), max(main_scripts.values(), default=0))
    return {script for script, lines in main_scripts.items() if lines >= enough}


def _words(tokens: Sequence[str]) -> list[str]:
    return [token for token in tokens if _script(token)]


def _script(token: str) -> str:
    """That of its first letter; empty if it has none."""
    return next(filter(None, map(_script_of_letter, unescape(token))), "")


@cache
def _script_of_letter(character: str) -> str:
    if unicodedata.category(character) not in ("Ll", "Lu", "Lt", "Lo"):
        return ""
    plain = unicodedata.normalize("NFKC", character)[0]
    script = unicodedata.name(plain, "").partition(" ")[0]
    return "CJK" if script in _WRITTEN_WITH_HAN else script
