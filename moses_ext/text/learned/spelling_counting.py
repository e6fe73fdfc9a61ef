"""Counts how a corpus spells its words, overall and in their contexts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from moses_ext.text.learned.case import first_letter_case
from moses_ext.text.learned.context_counts import ContextCounts, hashes_of
from moses_ext.text.learned.corpus import ScannedPairs
from moses_ext.text.learned.scanned import ScannedText
from moses_ext.text.learned.sentences import ends_sentence
from moses_ext.text.learned.spelling import CONTEXTS, Counts, Spelling, with_closing_quotes
from moses_ext.util.ragged import Integers, counted, occurrences, row_blocks, rows_of_values

Mask = NDArray[np.bool_]

# A context that only shows the usual spelling is stored if it is this common, and the word has this share of others.
_FEWEST_IN_USUAL_CONTEXT, _LEAST_SHARE_OF_OTHERS = 3, 0.02
_FEWEST_WORDS_IN_CAPITALS = 3


def updated_spelling(old: Spelling, pairs: ScannedPairs, origins: NDArray[np.uint8] | None) -> Spelling:
    """`origins` has, for each place of the target, the first source position that it is linked to, counted from 1."""
    text = pairs.target
    apostrophes = Counter(old.apostrophes)
    for form, times in zip(text.forms, occurrences(text.numbers, len(text.forms)).tolist(), strict=True):
        if times and len(form.word) > 1 and not form.word.isalpha():
            apostrophes.update({mark: times for mark in "'’" if mark in form.word})
    is_first = _first_words(text)
    is_telling = _telling_places(text, is_first)
    forms = _with_spellings(old.forms, pairs, is_telling)
    # Where a sentence starts, or may after an abbreviation such as "etc.", a capital says nothing of its context.
    follows_period = np.roll(text.by_form(lambda form: form.word.endswith("."))[text.numbers], 1)
    is_varying = text.by_form(lambda form: len(forms.get(form.token, ())) > 1)[text.numbers]
    in_context = _InContext(pairs, origins, is_telling & is_varying & ~is_first & ~follows_period)
    return Spelling(forms, in_context.added_to(old.contexts, forms), dict(apostrophes))


def spellings_in(pairs: ScannedPairs) -> Counts:
    """The `forms` that these pairs alone would teach."""
    return _with_spellings({}, pairs, _telling_places(pairs.target, _first_words(pairs.target)))


def _with_spellings(old: Counts, pairs: ScannedPairs, is_telling: Mask) -> Counts:
    forms = _added(old, pairs.target, pairs.target.numbers[is_telling])
    return _added(forms, pairs.target, _own_first_capitals(pairs, forms))


def _first_words(text: ScannedText) -> Mask:
    """As `first_words`, for every place."""
    is_end = text.by_form(lambda form: not form.word or (len(form.word) == 1 and ends_sentence(form.word)))
    is_word = text.by_form(lambda form: any(map(str.isalnum, form.word)))
    counts = (is_end | is_word)[text.numbers]
    are_words = is_word[text.numbers][counts]
    is_first = np.zeros(len(text.numbers), bool)
    is_first[counts] = are_words & ~np.roll(are_words, 1)
    return is_first


def _telling_places(text: ScannedText, is_first: Mask) -> Mask:
    """Where a word's case is its own.

    A sentence's first word tells only if it is not simply capitalised. A line of capitals tells nothing, but Titles
    With Capitals do, since names are written so.
    """
    has_case = text.by_form(lambda form: form.word.lower() != form.word.upper())
    may_tell = has_case & text.by_form(lambda form: not form.kind)
    is_capitalised = text.by_form(lambda form: _is_simply_capitalised(form.word))
    lengths = np.diff(text.starts)
    has_small_letters = text.lines_with(has_case & text.by_form(lambda form: not form.word.isupper()))
    line_tells = has_small_letters | (lengths - 1 < _FEWEST_WORDS_IN_CAPITALS)
    return may_tell[text.numbers] & ~(is_first & is_capitalised[text.numbers]) & np.repeat(line_tells, lengths)


def _own_first_capitals(pairs: ScannedPairs, known: Counts) -> NDArray[np.int32]:
    """For words that only ever come first: a capital is their own where the source starts without one."""
    source, target = pairs.source, pairs.target
    is_new = target.by_form(
        lambda form: not form.kind and form.token not in known and _is_simply_capitalised(form.word)
    )
    starts_small = source.by_form(lambda form: form.word.islower())[source.numbers[source.starts[:-1]]]
    firsts = target.numbers[target.starts[:-1]]
    return firsts[is_new[firsts] & starts_small]


def _is_simply_capitalised(word: str) -> bool:
    return not word.islower() and first_letter_case(word) == "upper" and sum(map(str.isupper, word)) <= 1


def _plain(word: str) -> str:
    return word.replace("’", "'")


def _added(old: Counts, text: ScannedText, numbers: NDArray[np.int32]) -> Counts:
    """With the forms that have these `numbers`. `old` stays as it is."""
    counts = dict(old)
    for form, times in zip(text.forms, occurrences(numbers, len(text.forms)).tolist(), strict=True):
        if times:
            spellings, spelling = counts.get(form.token, {}), _plain(form.word)
            counts[form.token] = spellings | {spelling: spellings.get(spelling, 0) + times}
    return counts


class _InContext:
    """The spellings at some places of the target. Tokens, and whatever else a context names, go by `_names`."""

    def __init__(self, pairs: ScannedPairs, origins: NDArray[np.uint8] | None, is_counted: Mask) -> None:
        self._source, self._text, self._origins, self._is_counted = pairs.source, pairs.target, origins, is_counted
        self._names: defaultdict[str, int] = defaultdict(count().__next__)
        self._tokens, self._source_tokens = (
            self._numbered([form.token for form in side.forms]) for side in (self._text, self._source)
        )
        # Sorted, the spellings of a token are adjacent.
        spelled = [(form.token, _plain(form.word)) for form in self._text.forms]
        self._spellings = sorted(set(spelled))
        numbers = {spelling: number for number, spelling in enumerate(self._spellings)}
        self._spelling_of_form = np.array([numbers[spelling] for spelling in spelled])
        self._starts_upper = self._text.by_form(lambda form: form.word[:1].isupper())
        self._is_closing_quote = self._closing_quotes()
        self._is_title = ~self._source.lines_with(self._source.by_form(lambda form: ends_sentence(form.word)))

    def _numbered(self, names: Sequence[str]) -> Integers:
        return np.array([self._names[name] for name in names], np.int64)

    def _closing_quotes(self) -> Mask:
        text = self._text
        is_closing = np.zeros(len(text.numbers), bool)
        for row in np.flatnonzero(text.lines_with(text.by_form(lambda form: form.word in ('"', "'")))).tolist():
            line = text[row]
            for position, token in enumerate(with_closing_quotes(line.tokens, line.words)):
                if token != line.tokens[position]:
                    is_closing[text.starts[row] + position] = True
        return is_closing

    def _token_at(self, places: Integers) -> Integers:
        return np.where(self._is_closing_quote[places], self._names["”"], self._tokens[self._text.numbers[places]])

    def _case_before(self, places: Integers, rows: Integers) -> Integers:
        is_upper = self._starts_upper[self._text.numbers[places - 1]] & (places - self._text.starts[rows] > 1)
        return np.where(is_upper, self._names["upper"], self._names["other"])

    def _origin(self, places: Integers, rows: Integers) -> Integers:
        origins = np.zeros(len(places), np.uint8) if self._origins is None else self._origins[places]
        # Without a link, this is the end of the line before, whose token is empty.
        return self._source_tokens[self._source.numbers[self._source.starts[rows] + origins - 1]]

    def _kinds_of_context(self) -> list[Callable[[Integers, Integers], Integers]]:
        """For each of CONTEXTS, from places and their rows to what the context names."""
        return [
            lambda places, _: self._token_at(places - 1),
            lambda places, _: self._token_at(places + 1),
            self._case_before,
            self._origin,
            lambda _, rows: np.where(self._is_title[rows], self._names["title"], self._names["text"]),
        ]

    def _keys(self, others_of: Callable[[Integers, Integers], Integers]) -> Iterator[Integers]:
        for block in row_blocks(len(self._text)):
            starts = self._text.starts[block.start : block.stop + 1]
            offsets = np.flatnonzero(self._is_counted[starts[0] : starts[-1]])
            places, rows = starts[0] + offsets, block.start + rows_of_values(starts)[offsets]
            yield others_of(places, rows) * len(self._spellings) + self._spelling_of_form[self._text.numbers[places]]

    def added_to(self, counts: ContextCounts, forms: Counts) -> ContextCounts:
        """A new context is kept if it shows an unusual spelling, or speaks clearly for a contested usual one."""
        tokens = [token for token, _ in self._spellings]
        token_numbers, spelling_hashes = self._numbered(tokens), hashes_of(word for _, word in self._spellings)
        fewest = np.array([_fewest_to_decide(forms.get(token, {}), word) for token, word in self._spellings])
        old = counts
        for template, others_of in zip(CONTEXTS, self._kinds_of_context(), strict=True):
            keys, times = counted(self._keys(others_of))
            others, spellings = np.divmod(keys, len(self._spellings))
            contexts = others * len(self._names) + token_numbers[spellings]
            decides = np.isin(contexts, contexts[times >= fewest[spellings]])
            candidates = np.arange(len(keys)) if len(old.keys) else np.flatnonzero(decides)
            names = list(self._names)
            hashes = hashes_of(
                template.format(other=names[other], token=tokens[spelling])
                for other, spelling in zip(others[candidates], spellings[candidates], strict=True)
            )
            is_kept = decides[candidates] | old.has(hashes)
            kept = candidates[is_kept]
            counts = counts.added(hashes[is_kept], spelling_hashes[spellings[kept]], times[kept])
        return counts


def _fewest_to_decide(spellings: dict[str, int], word: str) -> float:
    """How often a context must show a token as `word`, for that to be worth storing."""
    if len(spellings) < 2 or word != max(spellings, key=spellings.__getitem__):
        return 1
    is_contested = 1 - spellings[word] / sum(spellings.values()) > _LEAST_SHARE_OF_OTHERS
    return _FEWEST_IN_USUAL_CONTEXT if is_contested else np.inf
