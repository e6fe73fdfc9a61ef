"""The neural models as a source of candidates, with scores by which their finds and the decoder's entries compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.native._core import LanguageModel
from moses_ext.neural.adequacy import lexical_scores
from moses_ext.neural.finds import Find, Request, find_translations
from moses_ext.neural.parts import Parts
from moses_ext.translation.binding import Binding
from moses_ext.translation.features import language_model_scores, overlap_with
from moses_ext.translation.posteriors import relative_weights
from moses_ext.translation.source_names import NEURAL_SEARCH_NAMES
from moses_ext.translation.sources import CandidateList, Proposal
from moses_ext.util.parallel import blocks, thread_map
from tuning import NbestList

_BATCH = 16
_BEAM = 5
_GUIDE_WEIGHTS = (0.0, 0.3)
_GUIDES = 40
_GUIDE_SHARPNESS = 2.0
_DIRECTIONS = {"forward": "left to right", "r2l": "right to left"}

Searches = dict[str, list[tuple[str, Find]]]
"""For each translation that was found, the direction of every search that found it, and its find."""


@dataclass(frozen=True)
class NeuralSource:
    """Each model searches alone, and guided by the decoder's list. It gives its columns for the whole list."""

    models: Sequence[Parts]
    binding: Binding
    word_model: LanguageModel | None
    threads: int | None
    names = NEURAL_SEARCH_NAMES

    def propose(self, lists: Sequence[CandidateList]) -> Iterator[Proposal]:
        return chain.from_iterable(thread_map(self._propose_batch, blocks(lists, _BATCH), self.threads))

    def _propose_batch(self, lists: Sequence[CandidateList]) -> list[Proposal]:
        requests = list(map(_request_of, lists))
        found: list[Searches] = [{} for _ in lists]
        for model in self.models:
            for searches, finds in zip(found, find_translations(model, requests, _GUIDE_WEIGHTS, _BEAM), strict=True):
                for find in finds:
                    searches.setdefault(" ".join(find.tokens), []).append((model.direction, find))
        return list(map(self._proposal, lists, requests, found))

    def _proposal(self, candidates: CandidateList, request: Request, found: Searches) -> Proposal:
        is_allowed = self.binding.check_for(candidates)
        finds = {text: searches[0][1] for text, searches in found.items()}
        own = [text for text, find in finds.items() if is_allowed(find.tokens, find.links)]
        hypotheses = list(dict.fromkeys([*own, *candidates.nbest.hypotheses]))
        features = self._features(request, found, hypotheses)
        return Proposal(
            NbestList(hypotheses, features, np.zeros(len(hypotheses)), self.names),
            links=lambda row: finds[hypotheses[row]].links(),
            origins=lambda row: _origins(found.get(hypotheses[row], ())),
        )

    def _features(self, request: Request, found: Searches, hypotheses: Sequence[str]) -> NDArray[np.float64]:
        weights = [[find.guide_weight for _, find in found.get(hypothesis, ())] for hypothesis in hypotheses]
        votes = np.array([len(searches) for searches in found.values()], float)
        known_words = self.binding.native_words
        columns: list[ArrayLike] = [
            [own.count(0) for own in weights],
            [len(own) - own.count(0) for own in weights],
            overlap_with(request.guides, request.probabilities, hypotheses),
            overlap_with(list(found), (votes / votes.sum()).tolist(), hypotheses),
            lexical_scores(self.models[0], request.source, hypotheses),
            language_model_scores(self.word_model, hypotheses),
            [
                sum(word not in known_words and word not in request.source for word in text.split())
                for text in hypotheses
            ],
        ]
        return np.column_stack(columns)


def _request_of(candidates: CandidateList) -> Request:
    totals = candidates.nbest.totals[:_GUIDES]
    totals = totals[np.isfinite(totals)]
    weights = relative_weights(totals, _GUIDE_SHARPNESS)
    return Request(
        candidates.table.tokens, candidates.nbest.hypotheses[: len(totals)], (weights / weights.sum()).tolist()
    )


def _origins(searches: Sequence[tuple[str, Find]]) -> list[str]:
    return [
        f"neural, {_DIRECTIONS[direction]}{', guided' if find.guide_weight else ''}" for direction, find in searches
    ]
