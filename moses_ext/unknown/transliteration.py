"""Spells a word in the target's script, by n-grams of source letters that are paired with what they are written as."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from moses_ext.lm.kneser_ney import estimate
from moses_ext.lm.storage import load_language_model, save_language_model
from moses_ext.native._core import LanguageModel
from moses_ext.text.numbered import NumberedText
from moses_ext.unknown.lexicon import likeness
from moses_ext.unknown.shapes import letters_of

_JOINT_ORDER, _TARGET_ORDER = 6, 5
_TARGET_WEIGHT = 0.4
# It offsets what a letter costs under the target's model, which would else favour short spellings.
_LETTER_BONUS = 1.0
_BEAM = 40
_HELD_OUT_ONE_IN, _MOST_HELD_OUT = 5, 100
_PARTS = ("joint", "target")
_MARKERS = ("<unk>", "<s>", "</s>")


class Transliterator:
    """A word of the `joint` model is a unit: a source letter, followed by its piece of the target.

    The `target` model knows how the language spells all its words, and rescores the best sequences of units.
    """

    def __init__(self, joint: LanguageModel, target: LanguageModel) -> None:
        self._joint, self._target = joint, target
        self._units = joint.vocabulary.words()
        self._start, self._end = self._units.index("<s>"), self._units.index("</s>")
        by_letter = defaultdict(list)
        for number, unit in enumerate(self._units):
            if unit not in _MARKERS:
                by_letter[unit[0]].append(number)
        self._units_of = {letter: np.array(numbers, np.int32) for letter, numbers in by_letter.items()}

    @classmethod
    def learn(cls, cuts: Mapping[tuple[str, str], Sequence[str]], target_words: Iterable[str]) -> "Transliterator":
        """`cuts` are what `mine` found."""
        units = [list(map(str.__add__, source, pieces)) for (source, _), pieces in cuts.items()]
        return cls(
            estimate(NumberedText.of(units), _JOINT_ORDER, quiet=True),
            estimate(NumberedText.of(target_words), _TARGET_ORDER, quiet=True),
        )

    def save(self, folder: Path) -> None:
        for name, model in zip(_PARTS, (self._joint, self._target), strict=True):
            save_language_model(model, folder / name)

    @classmethod
    def load(cls, folder: Path) -> "Transliterator":
        return cls(*(load_language_model(folder / name) for name in _PARTS))

    def spellings(self, letters: str) -> dict[str, float]:
        """With probabilities that add up to 1, best first. None if a letter is one that it never saw."""
        known = "".join(map(self._known_letters, letters))
        if not all(letter in self._units_of for letter in known):
            return {}
        scores: dict[str, float] = {}
        for path, joint in zip(*self._search(known), strict=True):
            spelling = "".join(self._units[number][1:] for number in path.tolist())
            if spelling and spelling[0].isalpha():
                scores[spelling] = np.logaddexp(scores.get(spelling, -np.inf), joint)
        for spelling in scores:
            scores[spelling] += _TARGET_WEIGHT * self._target.sentence_scores(
                list(spelling)
            ).sum() + _LETTER_BONUS * len(spelling)
        total = np.logaddexp.reduce(list(scores.values()))
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        return {unicodedata.normalize("NFC", spelling): float(np.exp(scores[spelling] - total)) for spelling in ranked}

    def _known_letters(self, letter: str) -> str:
        """In the place of a letter that it never saw: the small one, or that without its accents."""
        if letter in self._units_of:
            return letter
        parts = unicodedata.normalize("NFKD", letter.lower())
        return "".join(part for part in parts if part in self._units_of or part.isalpha())

    def _search(self, letters: str) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The best sequences of units under the joint model, as paths x letters, and their log probabilities."""
        context = self._joint.order - 1
        paths, scores = np.full((1, context), self._start, np.int32), np.zeros(1, np.float32)
        for units in [*(self._units_of[letter] for letter in letters), np.array([self._end], np.int32)]:
            paths = np.column_stack([np.repeat(paths, len(units), axis=0), np.tile(units, len(paths))])
            ngrams = np.ascontiguousarray(paths[:, -context - 1 :])
            scores = np.repeat(scores, len(units)) + self._joint.row_scores(ngrams)
            best = np.argsort(-scores, kind="stable")[:_BEAM]
            paths, scores = paths[best], scores[best]
        return paths[:, context:-1], scores


def held_out_likeness(cuts: Mapping[tuple[str, str], Sequence[str]]) -> float:
    """How near, from 0 to 1, a model of most of the pairs comes to the targets of the others."""
    targets = list(dict.fromkeys(target for _, target in cuts))
    held_out = set(targets[:: max(_HELD_OUT_ONE_IN, len(targets) // _MOST_HELD_OUT)])
    taught = {pair: pieces for pair, pieces in cuts.items() if pair[1] not in held_out}
    if not taught:
        return 0.0
    model = Transliterator.learn(taught, [target for _, target in taught])
    sources = {target: source for source, target in cuts if target in held_out}
    best = {target: next(iter(model.spellings(source)), "") for target, source in sources.items()}
    return fmean(likeness(letters_of(spelling), target) for target, spelling in best.items())
