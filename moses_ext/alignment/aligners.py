"""Training word aligners in both directions, and merging their links.

One model trains on one thread, so that the links do not depend on the number of threads. What runs side by
side is the two directions and, for a large corpus, its parts.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.fast_align import FastAlign, Side
from moses_ext.alignment.merging import merged_by_thot, merged_in_python
from moses_ext.util.parallel import thread_count
from moses_ext.util.progress import step, track
from moses_ext.util.workers import worker_processes

Sentences = Sequence[Sequence[str]]

_PAIRS_PER_PART = 250_000
_TOKENS_WORTH_A_PROCESS = 5_000
_FAST_ALIGN_PASSES = 5
_MOST_FERTILITY_PASSES = 100

_worker = threading.local()


class _Eflomal:
    """thot's sampler for Östling and Tiedemann's (2016) HMM with fertility, with `FastAlign`'s methods."""

    def __init__(self, given: Side, choosing: Side, schedule: tuple[int, ...], seed: int) -> None:
        from thot.alignment import EflomalAlignmentModel

        self._model = model = EflomalAlignmentModel()
        model.seed, model.num_samplers, model.deterministic = seed % 2**32, 1, True
        model.set_iterations(*schedule)
        model.emit_training_alignments = True
        for pair in zip(_spelled(given), _spelled(choosing), strict=True):
            model.add_sentence_pair(*pair)
        model.start_training()

    def train(self) -> None:
        self._model.train()

    def choices(self) -> NDArray[np.uint8]:
        model = self._model
        model.end_training()
        rows = (model.get_training_alignment(row)[1].to_list() for row in range(model.num_sentence_pairs))
        return np.fromiter(chain.from_iterable(rows), np.uint8)


def has_thot() -> bool:
    """It has no wheel for Linux on Arm, and is not installed there unless asked for."""
    return find_spec("thot") is not None


def symmetrised_links(
    source: Sentences, target: Sentences, method: str, threads: int | None, seed: int
) -> Iterator[NDArray[np.intp]]:
    """Yield each pair's links as rows of (source, target) position. No sentence may be empty."""
    if not source:
        return
    # Parts are interleaved, so each sees every domain, and their number depends on the corpus alone.
    parts = math.ceil(len(source) / _PAIRS_PER_PART)
    sides = [(_numbered(source[part::parts]), _numbered(target[part::parts])) for part in range(parts)]
    jobs = [job for pair in sides for job in (pair, pair[::-1])]
    schedule = _schedule(method, len(source) // parts)
    workers = thread_count(threads)
    choices = []
    for first in range(0, len(jobs), workers):
        choices += _train_together(jobs[first : first + workers], method, schedule, seed)
    merged = merged_by_thot if has_thot() else merged_in_python
    for row in track(range(len(source)), "Merging the two alignments"):
        index, part = divmod(row, parts)
        source_span, target_span = (slice(*side.starts[index : index + 2]) for side in sides[part])
        target_choices, source_choices = choices[2 * part], choices[2 * part + 1]
        yield merged(target_choices[target_span].tolist(), source_choices[source_span].tolist())


def _numbered(sentences: Sentences) -> Side:
    """Numbers are cheap to send to a worker, and cannot be taken for thot's own word NULL."""
    numbers: dict[str, int] = defaultdict(count(1).__next__)
    words = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sentences)), np.int32)
    return Side(words, np.cumsum([0, *map(len, sentences)]))


def _spelled(side: Side) -> Iterator[list[str]]:
    for start, end in pairwise(side.starts.tolist()):
        yield list(map(str, side.words[start:end].tolist()))


def _schedule(method: str, pairs: int) -> tuple[int, ...]:
    """Passes for each stage. For IBM 1, HMM and fertility this is eflomal's rule, capped for tiny corpora."""
    if method == "fast_align":
        return (_FAST_ALIGN_PASSES,)
    passes = min(_MOST_FERTILITY_PASSES, round(5000 / math.sqrt(pairs)))
    return max(2, passes // 4), max(1, passes // 4), passes


def _train_together(
    jobs: Sequence[tuple[Side, Side]], method: str, schedule: tuple[int, ...], seed: int
) -> list[NDArray[np.uint8]]:
    """Give each job a worker that keeps its model, and take them through the passes in step."""
    small = len(jobs[0][0].words) < _TOKENS_WORTH_A_PROCESS
    with ExitStack() as stack:
        pools: list[Executor] = [
            stack.enter_context(ThreadPoolExecutor(1) if small else worker_processes(1)) for _ in jobs
        ]

        def on_each(function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
            futures = [pool.submit(function, *given) for pool, given in zip(pools, arguments, strict=True)]
            return [future.result() for future in futures]

        no_arguments = [()] * len(jobs)
        with step("Preparing to align"):
            on_each(_start, [(*job, method, schedule, seed) for job in jobs])
        for _ in track(range(sum(schedule)), f"Aligning words with {method}"):
            on_each(_train_one_pass, no_arguments)
        with step("Collecting word links"):
            return on_each(_choices, no_arguments)


def _start(given: Side, choosing: Side, method: str, schedule: tuple[int, ...], seed: int) -> None:
    if method == "fast_align":
        _worker.model = FastAlign(given, choosing)
    else:
        _worker.model = _Eflomal(given, choosing, schedule, seed)


def _train_one_pass() -> None:
    _worker.model.train()


def _choices() -> NDArray[np.uint8]:
    return _worker.model.choices()
