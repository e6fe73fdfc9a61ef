"""What makes a word in one language's text: which symbols are letters, its clitics, and its abbreviations."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import regex

from moses_ext.text.learned.breaks import UNSPACED_SCRIPTS, needs_icu
from moses_ext.text.learned.case import lower
from moses_ext.text.learned.numbers import groups_by_spaces

# For what the corpus never shows. Unicode's word-break rules keep all but the hyphens inside a word too.
_ALWAYS_MEDIAL, _USUALLY_MEDIAL = "-‐‑.", "'·״׳"
_USUAL_CLITICS = {
    "en": ["'s", "'re", "'ve", "'ll", "'d", "'m"],
    "fr": ["l'", "d'", "qu'", "j'", "n'", "s'", "c'", "m'", "t'"],
    "it": ["l'", "d'", "un'", "dell'", "all'", "nell'"],
    "ca": ["l'", "d'", "s'", "n'"],
}
_ORDINAL_PERIODS = frozenset("cs da de et fi fo hr hu is lv nb nn no pl sk sl sr tr".split())  # noqa: SIM905

_LETTERS = rf"[[\p{{L}}\p{{M}}\u200c\u200d]--[{UNSPACED_SCRIPTS}]]+"
_LETTER_RUNS = regex.compile(f"({_LETTERS})", regex.V1)
_NEVER_A_LETTER = regex.compile(r"""[[\p{Ps}\p{Pe}\p{Pd}\p{Term}\p{N}\p{L}\p{C}"“”«»…/\\_*<>&%]--[:]]""", regex.V1)
_ORDINAL = re.compile(r"\d{1,2}(\.?)")
_SAMPLED_LINES = 100_000
_FEWEST_TYPES = 5
_FEWEST_OCCURRENCES = 3
_LONGEST_CLITIC, _LONGEST_ABBREVIATION = 4, 5


@dataclass(frozen=True)
class WordRules:
    """A model keeps these as they were learned, since its corpus was cut by them. ' stands for ’ too."""

    language: str
    initial: str = ""
    medial: str = _ALWAYS_MEDIAL + _USUALLY_MEDIAL
    final: str = ""
    """The symbols that are letters at a word's start, inside it and at its end."""
    clitics: Sequence[str] = ()
    """Such as 's and l', which are cut from their host."""
    abbreviations: Sequence[str] = ()
    """Words whose full stop is their own, and ends no sentence."""
    ordinal_periods: bool = False
    """Whether "3." is usually an ordinal."""
    spaced_numbers: bool = False
    """Whether "12 000" is one number."""
    needs_icu: bool = False

    def __post_init__(self) -> None:
        for name in ("clitics", "abbreviations"):  # JSON gives lists, which cannot be hashed
            object.__setattr__(self, name, tuple(getattr(self, name)))


def learn_word_rules(lines: Sequence[str], language: str) -> WordRules:
    text = lower(unicodedata.normalize("NFC", "\n".join(lines[:: len(lines) // _SAMPLED_LINES + 1])), language)
    sample = [line.split() for line in text.replace("’", "'").split("\n")]
    chunks = Counter(chain.from_iterable(sample))
    # Each chunk as its runs of letters, at the odd places, and what stands around them.
    parts = {chunk: _LETTER_RUNS.split(chunk) for chunk in chunks}
    free_words = {runs[1] for runs in parts.values() if len(runs) == 3}
    joints = _joints(parts.values())
    initial, final = (_edge_letters(chunks, parts, edge) for edge in (0, -1))
    medial = _medial_letters(joints, free_words)
    medial += "".join(symbol for symbol in initial + final if symbol not in medial)
    clitics = [
        clitic
        for symbol in medial
        if symbol not in _ALWAYS_MEDIAL + initial + final
        for clitic in _clitics(symbol, joints[symbol], free_words)
    ]
    if len(joints["'"]) < 4 * _FEWEST_TYPES:
        clitics += [clitic for clitic in _USUAL_CLITICS.get(language, ()) if clitic not in clitics]
    inside_lines = Counter(chain.from_iterable(chunks[:-1] for chunks in sample))
    return WordRules(
        language,
        initial,
        medial,
        final,
        clitics,
        _abbreviations(chunks, inside_lines, language),
        _has_ordinals(inside_lines, language),
        groups_by_spaces(text, language),
        needs_icu(text, language),
    )


def _joints(chunks: Iterable[list[str]]) -> dict[str, set[tuple[str, str]]]:
    """For each symbol, the pairs of letter runs that it stands between."""
    joints = defaultdict(set)
    for runs in chunks:
        for place in range(2, len(runs) - 1, 2):
            if len(runs[place]) == 1:
                joints[runs[place]].add((runs[place - 1], runs[place + 1]))
    return joints


def _medial_letters(joints: dict[str, set[tuple[str, str]]], free_words: set[str]) -> str:
    """A symbol that mostly joins two whole words, as + may, is no letter."""
    learned = []
    for symbol, pairs in sorted(joints.items()):
        if symbol in WordRules.medial or _NEVER_A_LETTER.match(symbol) or len(pairs) < _FEWEST_TYPES:
            continue
        joining_words = sum(left in free_words and right in free_words and len(right) > 2 for left, right in pairs)
        if joining_words < len(pairs) / 3:
            learned.append(symbol)
    return WordRules.medial + "".join(learned)


def _edge_letters(chunks: Counter[str], parts: dict[str, list[str]], edge: int) -> str:
    """Punctuation comes and goes beside a word, while a letter is there nearly every time."""
    totals: Counter[str] = Counter()
    beside: dict[str, Counter[str]] = defaultdict(Counter)
    for chunk, runs in parts.items():
        if len(runs) == 1:
            continue
        word = "".join(runs[1:-1])
        totals[word] += chunks[chunk]
        if symbol := (runs[0][-1:] if edge == 0 else runs[-1][:1]):
            beside[symbol][word] += chunks[chunk]
    letters = []
    for symbol, counts in sorted(beside.items()):
        if symbol == ":" or _NEVER_A_LETTER.match(symbol):
            continue
        recurring = {word: count for word, count in counts.items() if totals[word] >= _FEWEST_OCCURRENCES}
        steady = [count for word, count in recurring.items() if count >= 0.7 * totals[word]]
        if len(steady) >= _FEWEST_TYPES and sum(steady) > 0.6 * sum(recurring.values()):
            letters.append(symbol)
    return "".join(letters)


def _clitics(symbol: str, pairs: set[tuple[str, str]], free_words: set[str]) -> list[str]:
    """A short piece that leans on many different whole words. The most widely used come first."""
    hosts = defaultdict(list)
    for left, right in pairs:
        hosts[symbol + right].append(left)
        hosts[left + symbol].append(right)
    uses = {}
    for piece, words in hosts.items():
        whole = sum(word in free_words and len(word) > 2 for word in words)
        if len(piece) <= _LONGEST_CLITIC + 1 and whole >= _FEWEST_TYPES and whole >= len(words) / 2:
            uses[piece] = whole
    return sorted(uses, key=lambda piece: (-uses[piece], piece))


def _abbreviations(chunks: Counter[str], inside_lines: Counter[str], language: str) -> list[str]:
    """Short words that nearly always have a full stop, and mostly inside a line; and Moses's, if nothing denies it."""
    from sacremoses.corpus import NonbreakingPrefixes

    def is_abbreviation(word: str, fewest: int) -> bool:
        inside, anywhere = inside_lines[f"{word}."], chunks[f"{word}."]
        return inside >= fewest and inside >= 3 * chunks[word] and 2 * inside >= anywhere

    listed = {lower(word, language) for word in NonbreakingPrefixes().words(language) if word.isalpha()}
    seen = {chunk[:-1] for chunk in inside_lines if chunk.endswith(".") and len(chunk) <= _LONGEST_ABBREVIATION + 1}
    learned = {word for word in seen if word[:1].isalpha() and is_abbreviation(word, _FEWEST_OCCURRENCES)}
    return sorted(learned | {word for word in listed if len(word) > 1 and is_abbreviation(word, 0)})


def _has_ordinals(inside_lines: Counter[str], language: str) -> bool:
    endings: Counter[str] = Counter()
    for chunk, count in inside_lines.items():
        if ordinal := _ORDINAL.fullmatch(chunk):
            endings[ordinal[1]] += count
    if endings.total() < 10 * _FEWEST_TYPES:
        return language in _ORDINAL_PERIODS
    return endings["."] > 0.1 * endings.total() or (language in _ORDINAL_PERIODS and endings["."] > 0)
