"""A neural model's own translations of sentences, as words with their links."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from moses_ext.neural.guides import Guides, ngram_posteriors
from moses_ext.neural.links import links_by_strength
from moses_ext.neural.parts import Parts
from moses_ext.neural.runtime import torch_threads
from moses_ext.neural.search import Path, beam_search

_MOST_CELLS = 6_000_000  # Source pieces times the vocabulary in one batch, which bounds memory.


class Request(NamedTuple):
    source: Sequence[str]
    guides: Sequence[str] = ()
    """Other translations, as tokens joined by spaces."""
    probabilities: Sequence[float] = ()


class Find(NamedTuple):
    source: Sequence[str]
    tokens: list[str]
    guide_weight: float
    strengths: NDArray[np.float32]
    """[tokens, source tokens]: how strongly the two are tied."""

    def links(self) -> list[tuple[int, int]]:
        return links_by_strength(self.source, self.tokens, self.strengths)


def find_translations(
    parts: Parts, requests: Sequence[Request], guide_weights: Sequence[float], beam: int
) -> list[list[Find]]:
    """For each request, up to `beam` finds under each of `guide_weights` in turn, best first."""
    sources, posteriors = [], []
    for request in requests:
        given, guides = parts.pieces(request.source, request.guides)
        sources.append(given)
        posteriors.append(ngram_posteriors(guides, request.probabilities))
    finds: list[list[Find]] = [[] for _ in requests]
    with torch_threads(1), torch.inference_mode():
        for rows in _batches(sources, len(parts.subwords)):
            batch = [sources[row] for row in rows]
            guides_of_batch = Guides.stacked([posteriors[row] for row in rows])
            found = beam_search(
                parts.networks, parts.lexicon, batch, parts.excerpts(batch), guides_of_batch, guide_weights, beam
            )
            for row, lanes in zip(rows, found, strict=True):
                for weight, paths in zip(guide_weights, lanes, strict=True):
                    finds[row] += _in_words(parts, requests[row].source, paths, weight)
    return finds


def _batches(sources: Sequence[Sequence[int]], size: int) -> Iterator[list[int]]:
    """The rows that are not empty, from short to long."""
    batch: list[int] = []
    for length, row in sorted((len(source), row) for row, source in enumerate(sources) if source):
        if batch and (len(batch) + 1) * length * size > _MOST_CELLS:
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def _in_words(parts: Parts, source: Sequence[str], paths: Sequence[Path], guide_weight: float) -> Iterator[Find]:
    """Leaves out the paths whose pieces do not join into words."""
    source_words = [
        number for number, word in enumerate(parts.subwords.encode([[word] for word in source])) for _ in word
    ]
    for path in paths:
        pieces, links = path.pieces, path.links.cpu().numpy()[:, : len(source_words)]
        if parts.direction == "r2l":
            pieces, links = pieces[::-1], links[::-1]
        tokens, words = parts.subwords.decode(pieces), parts.subwords.word_numbers(pieces)
        if words[0] == 0 and words[-1] == len(tokens) - 1:
            strengths = np.zeros((len(tokens), len(source)), np.float32)
            np.add.at(strengths, np.ix_(words, source_words[: links.shape[1]]), links)
            yield Find(source, tokens, guide_weight, strengths)
