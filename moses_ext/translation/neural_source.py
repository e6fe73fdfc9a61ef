"""The neural models as a source of candidates, with scores by which their finds and the decoder's entries compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.native._core import LanguageModel
from moses_ext.neural.adequacy import lexical_scores
from moses_ext.neural.finds import Find, Finder, Guides
from moses_ext.neural.parts import LONGEST_TRAINED, Parts
from moses_ext.translation.binding import Binding
from moses_ext.translation.features import language_model_scores, overlap_with
from moses_ext.translation.find_rules import FindRules
from moses_ext.translation.posteriors import relative_weights
from moses_ext.translation.source_names import NEURAL_SEARCH_NAMES
from moses_ext.translation.sources import CandidateList, Proposal
from moses_ext.util.parallel import thread_map
from tuning import NbestList

_BEAM = 5
_GUIDE_WEIGHTS = (0.0, 0.3)
_CROSS_WEIGHT, _SHARE_OF_FINDS = 0.6, 0.6
_GUIDES = 40
_GUIDE_SHARPNESS = 2.0
# In nats for a source piece. Twice as much loses the gain again.
_COVERAGE_REWARD = 0.7
# A network can fall into a loop. A find may repeat itself only this much more than the source or the decoder's entry.
_SPARE_REPEATS = 1
_DIRECTIONS = {"forward": "left to right", "r2l": "right to left"}

Searches = dict[str, list[tuple[str, Find]]]
"""For each translation that was found, the direction of every search that found it, and its find."""


@dataclass(frozen=True)
class NeuralSource:
    """Each model searches alone, guided by the decoder's list, and guided by the other direction's finds too.

    It gives its columns for the whole list.
    """

    models: Sequence[Parts]
    binding: Binding
    word_model: LanguageModel | None
    threads: int | None
    rules: FindRules
    names = NEURAL_SEARCH_NAMES

    def propose(self, lists: Sequence[CandidateList]) -> Iterator[Proposal]:
        return thread_map(self._propose, lists, self.threads)

    def _propose(self, candidates: CandidateList) -> Proposal:
        guides, found = _guides_of(candidates), Searches()
        for model, finds in zip(self.models, self._finds(candidates.table.tokens, guides), strict=True):
            for find in finds:
                found.setdefault(" ".join(find.tokens), []).append((model.direction, find))
        return self._proposal(candidates, guides, found)

    def _finds(self, source: Sequence[str], guides: Guides) -> list[list[Find]]:
        """Of each model. A sentence with more pieces than any that they were trained on gets none."""
        if any(len(model.pieces(source, ())[0]) > LONGEST_TRAINED for model in self.models):
            return [[] for _ in self.models]
        reward = _COVERAGE_REWARD if self.rules.rewards_coverage else 0
        finders = [Finder(model, source, guides, reward) for model in self.models]
        firsts = [finder.finds(_GUIDE_WEIGHTS, _BEAM) for finder in finders]
        if len(finders) == 1:
            return firsts
        return [
            own + finder.finds([_CROSS_WEIGHT], _BEAM, _joined(guides, others))
            for finder, own, others in zip(finders, firsts, reversed(firsts), strict=True)
        ]

    def _proposal(self, candidates: CandidateList, guides: Guides, found: Searches) -> Proposal:
        source, is_allowed = candidates.table.tokens, self.binding.check_for(candidates)
        finds = {text: searches[0][1] for text, searches in found.items()}
        own = [text for text, find in finds.items() if is_allowed(find.tokens, find.links)]
        if self.rules.drops_loops:
            usual = max(_repeats(source), _repeats(candidates.nbest.hypotheses[0].split()))
            own = [text for text in own if _repeats(finds[text].tokens) <= usual + _SPARE_REPEATS]
        hypotheses = list(dict.fromkeys([*own, *candidates.nbest.hypotheses]))
        features = self._features(source, guides, found, hypotheses)
        return Proposal(
            NbestList(hypotheses, features, np.zeros(len(hypotheses)), self.names),
            links=lambda row: finds[hypotheses[row]].links(),
            origins=lambda row: _origins(found.get(hypotheses[row], ())),
        )

    def _features(
        self, source: Sequence[str], guides: Guides, found: Searches, hypotheses: Sequence[str]
    ) -> NDArray[np.float64]:
        weights = [[find.guide_weight for _, find in found.get(hypothesis, ())] for hypothesis in hypotheses]
        votes = np.array([len(searches) for searches in found.values()], float)
        known_words = self.binding.native_words
        columns: list[ArrayLike] = [
            [own.count(0) for own in weights],
            [len(own) - own.count(0) for own in weights],
            overlap_with(*guides, hypotheses),
            overlap_with(list(found), (votes / votes.sum()).tolist(), hypotheses),
            lexical_scores(self.models[0], source, hypotheses),
            language_model_scores(self.word_model, hypotheses),
            [sum(word not in known_words and word not in source for word in text.split()) for text in hypotheses],
        ]
        return np.column_stack(columns)


def _repeats(tokens: Sequence[str]) -> int:
    """How many of its trigrams have come before."""
    trigrams = list(zip(tokens, tokens[1:], tokens[2:], strict=False))
    return len(trigrams) - len(set(trigrams))


def _guides_of(candidates: CandidateList) -> Guides:
    totals = candidates.nbest.totals[:_GUIDES]
    totals = totals[np.isfinite(totals)]
    weights = relative_weights(totals, _GUIDE_SHARPNESS)
    return Guides(candidates.nbest.hypotheses[: len(totals)], (weights / weights.sum()).tolist())


def _joined(guides: Guides, finds: Sequence[Find]) -> Guides:
    probabilities = [(1 - _SHARE_OF_FINDS) * probability for probability in guides.probabilities]
    probabilities += [_SHARE_OF_FINDS / len(finds) for _ in finds]
    return Guides([*guides.texts, *(" ".join(find.tokens) for find in finds)], probabilities)


def _origins(searches: Sequence[tuple[str, Find]]) -> list[str]:
    return [
        f"neural, {_DIRECTIONS[direction]}{', guided' if find.guide_weight else ''}" for direction, find in searches
    ]
