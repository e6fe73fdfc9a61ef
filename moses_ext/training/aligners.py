"""Running thot's eflomal (Östling and Tiedemann 2016) and fast_align (Dyer et al. 2013).

One model trains on one thread, because neither gives the same links on several. The work that runs side by
side is the two directions and, for a large corpus, its parts.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from thot.alignment import EflomalAlignmentModel, FastAlignModel
from thot.common import WordAlignmentMatrix

from moses_ext.parallel import thread_count
from moses_ext.progress import step, track
from moses_ext.text.workers import worker_processes

_PAIRS_PER_PART = 250_000
_TOKENS_WORTH_A_PROCESS = 5_000
_FAST_ALIGN_PASSES = 5
_MOST_FERTILITY_PASSES = 100

_worker = threading.local()


@dataclass(frozen=True)
class _Side:
    """Sentences as word numbers, which are cheap to send and cannot be taken for thot's own NULL."""

    words: NDArray[np.int32]
    starts: list[int]

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> "_Side":
        numbers: dict[str, int] = defaultdict(count().__next__)
        words = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sentences)), np.int32)
        return cls(words, np.cumsum([0, *map(len, sentences)]).tolist())

    def __iter__(self) -> Iterator[list[str]]:
        for start, end in pairwise(self.starts):
            yield list(map(str, self.words[start:end].tolist()))


def symmetrised_links(
    source: Sequence[Sequence[str]],
    target: Sequence[Sequence[str]],
    method: str,
    threads: int | None,
    seed: int,
) -> Iterator[NDArray[np.intp]]:
    """Yield each pair's links as rows of (source, target) position. No sentence may be empty."""
    if not source:
        return
    # Parts are interleaved, so each sees every domain, and their number depends on the corpus alone.
    parts = math.ceil(len(source) / _PAIRS_PER_PART)
    sides = [(_Side.of(source[part::parts]), _Side.of(target[part::parts])) for part in range(parts)]
    jobs = [job for pair in sides for job in (pair, pair[::-1])]
    schedule = _schedule(method, len(source) // parts)
    workers, choices = thread_count(threads), []
    for first in range(0, len(jobs), workers):
        choices += _train_together(jobs[first : first + workers], method, schedule, seed)
    for row in track(range(len(source)), "Merging the two alignments"):
        index, part = divmod(row, parts)
        source_span, target_span = (slice(*side.starts[index : index + 2]) for side in sides[part])
        yield _merged(choices[2 * part][target_span].tolist(), choices[2 * part + 1][source_span].tolist())


def _schedule(method: str, pairs: int) -> tuple[int, ...]:
    """Passes for each stage. eflomal's own rule, for IBM 1, HMM and fertility, with a cap for tiny corpora."""
    if method == "fast_align":
        return (_FAST_ALIGN_PASSES,)
    passes = min(_MOST_FERTILITY_PASSES, round(5000 / math.sqrt(pairs)))
    return max(2, passes // 4), max(1, passes // 4), passes


def _train_together(
    jobs: Sequence[tuple[_Side, _Side]], method: str, schedule: tuple[int, ...], seed: int
) -> list[NDArray[np.uint8]]:
    """Give each job a worker that keeps its model, and take them through the passes in step."""
    # fast_align always gets a process, since only there can OpenMP be held to one thread.
    small = method == "eflomal" and len(jobs[0][0].words) < _TOKENS_WORTH_A_PROCESS
    with ExitStack() as stack:
        pools: list[Executor] = [
            stack.enter_context(ThreadPoolExecutor(1) if small else worker_processes(1)) for _ in jobs
        ]

        def on_each(function: Callable[[], Any]) -> list[Any]:
            return [future.result() for future in [pool.submit(function) for pool in pools]]

        with step("Preparing to align"):
            started = [
                pool.submit(_start, *job, method, schedule, seed)
                for pool, job in zip(pools, jobs, strict=True)
            ]
            for future in started:
                future.result()
        for _ in track(range(sum(schedule)), f"Aligning words with {method}"):
            on_each(_train_one_pass)
        with step("Collecting word links"):
            return on_each(_finish)


def _start(given: _Side, choosing: _Side, method: str, schedule: tuple[int, ...], seed: int) -> None:
    model = FastAlignModel() if method == "fast_align" else EflomalAlignmentModel()
    if isinstance(model, EflomalAlignmentModel):
        model.seed, model.num_samplers, model.deterministic = seed % 2**32, 1, True
        model.set_iterations(*schedule)
    model.emit_training_alignments = True
    for pair in zip(given, choosing, strict=True):
        model.add_sentence_pair(*pair)
    model.start_training()
    _worker.model = model


def _train_one_pass() -> None:
    _worker.model.train()


def _finish() -> NDArray[np.uint8]:
    """For every word of the choosing side, the position it chose, counted from 1; 0 is none."""
    model = _worker.model
    model.end_training()
    rows = (model.get_training_alignment(row)[1].to_list() for row in range(model.num_sentence_pairs))
    return np.fromiter(chain.from_iterable(rows), np.uint8)


def _merged(target_choices: list[int], source_choices: list[int]) -> NDArray[np.intp]:
    forward = WordAlignmentMatrix(len(source_choices), len(target_choices))
    backward = WordAlignmentMatrix(len(target_choices), len(source_choices))
    forward.put_list(target_choices)
    backward.put_list(source_choices)
    backward.transpose()
    forward.grow_diag_final_and(backward)
    return np.argwhere(forward.to_numpy())
