"""Training a word aligner in both directions, and merging their links."""

import math
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.fast_align import FastAlign
from moses_ext.native._core import LinkSampler, Stage, merge_choices
from moses_ext.text.numbered import NumberedText
from moses_ext.util.parallel import thread_count, thread_map
from moses_ext.util.progress import step, track

T = TypeVar("T")
R = TypeVar("R")

_FEWEST_FERTILITY_PASSES, _MOST_FERTILITY_PASSES = 6, 100


class _Aligner(Protocol):
    """Each word of one side picks a word of the other, or none."""

    @property
    def passes(self) -> int: ...

    def train(self) -> None:
        """The next pass."""

    def choices(self) -> NDArray[np.uint8]:
        """For every choosing token, its most likely position, counted from 1; 0 is none."""


class _Sampler:
    def __init__(self, given: NumberedText, choosing: NumberedText, seed: int, threads: int) -> None:
        self._sampler, self._threads = LinkSampler(given, choosing, seed % 2**64), threads
        stages = _stages(len(given))
        self.passes, self._stages = len(stages), iter(stages)

    def train(self) -> None:
        self._sampler.sample(next(self._stages), self._threads)

    def choices(self) -> NDArray[np.uint8]:
        return self._sampler.likeliest_choices(self._threads)


def _stages(pairs: int) -> list[Stage]:
    """eflomal's rule, within limits: a larger corpus needs fewer passes."""
    passes = int(np.clip(round(5000 / math.sqrt(pairs)), _FEWEST_FERTILITY_PASSES, _MOST_FERTILITY_PASSES))
    warm_up = max(2, passes // 4)
    return [Stage.WORDS] * warm_up + [Stage.JUMPS] * warm_up + [Stage.FERTILITY] * passes


def _by_frequency(text: NumberedText) -> NumberedText:
    """With the commonest words first, which makes the sampler several times as fast."""
    order = np.append(0, 1 + np.argsort(-text.counts()[1:], kind="stable"))
    ranks = np.argsort(order).astype(np.int32)
    return NumberedText([text.words[word] for word in order.tolist()], ranks[text.tokens], text.starts)


def symmetrised_links(
    source: NumberedText, target: NumberedText, method: str, threads: int | None, seed: int
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Rows of (source, target) position, and where each pair's start. No sentence may be empty."""
    threads_each = math.ceil(thread_count(threads) / 2)

    def side_by_side(work: Callable[[T], R], directions: list[T]) -> list[R]:
        return list(thread_map(work, directions, threads))

    def start(sides: tuple[NumberedText, NumberedText]) -> _Aligner:
        return FastAlign(*sides) if method == "fast_align" else _Sampler(*sides, seed, threads_each)

    with step("Preparing to align"):
        source, target = _by_frequency(source), _by_frequency(target)
        aligners = side_by_side(start, [(target, source), (source, target)])
    for _ in track(range(aligners[0].passes), f"Aligning words with {method}"):
        side_by_side(lambda aligner: aligner.train(), aligners)
    with step("Collecting word links"):
        of_source, of_target = side_by_side(lambda aligner: aligner.choices(), aligners)
        links, starts = merge_choices(of_source, source.starts, of_target, target.starts)
    return links.reshape(-1, 2), starts
