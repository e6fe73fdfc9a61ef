"""The loop's dealings with the outside: it decodes, checks the lists, and logs each iteration."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tuning.dev_set import ReferenceSet, Split
from tuning.errors import TuningError
from tuning.loop.checkpoint import Checkpoint, fingerprint
from tuning.nbest import NbestList
from tuning.pool import HIDDEN_PENALTY, Lists
from tuning.scorer import DenseNetwork
from tuning.settings import TuningSettings
from tuning.storage import write_bytes

log = logging.getLogger("tuning")
_LOG_FORMAT_VERSION = 1
# The share by which the dev scores of equally good weights differ.
_LUCK = 0.02


@dataclass(frozen=True, eq=False)
class Search:
    """How to decode: linear weights whose absolute values add up to 1, and perhaps a network.

    The network's columns are in the order of `weights`. Where there is one it ranks the hypotheses, and
    the weights only prune the tables. With `whole_sentence`, it is to see a part of a translation together with
    an estimate of the rest; the paper shows it the part alone.
    """

    weights: dict[str, float]
    network: DenseNetwork | None = None
    whole_sentence: bool = False


@dataclass(frozen=True)
class Iteration:
    """One decoding of the development set, and the training after it. Iteration 0 has the initial weights.

    `dev_bleu` is the score in the metric that is tuned for.
    """

    iteration: int
    dev_bleu: float
    length_ratio: float
    pairs: int
    pair_accuracy: float | None
    entries: int
    decode_seconds: float
    train_seconds: float
    network_in_search: bool
    l1: float | None
    weights: dict[str, float]


@dataclass(frozen=True, eq=False)
class Decoded:
    """One iteration's lists, as they came and as arrays."""

    search: Search
    nbest_lists: Sequence[NbestList]
    lists: Lists

    @property
    def weights(self) -> np.ndarray:
        """The search's, in the order of the lists' inputs."""
        return np.array(list(self.search.weights.values()))

    def contenders(self) -> Lists:
        """Without the entries that a hidden penalty keeps from winning under any weights."""
        network = self.search.network or DenseNetwork.linear(self.weights)
        totals = np.concatenate([nbest.totals for nbest in self.nbest_lists])
        if np.ptp(self.lists.centred(totals)) < HIDDEN_PENALTY / 2:
            return self.lists
        hidden = totals - network.score(self.lists.inputs)
        return self.lists.keep(hidden > self.lists.spread(hidden[self.lists.starts]) - HIDDEN_PENALTY / 2)


class History:
    """Decodes, and remembers the best iteration: its lists, its search, and the reranker trained on it."""

    best: Decoded

    def __init__(
        self,
        decode: Callable[[Search], Sequence[NbestList]],
        names: tuple[str, ...],
        references: ReferenceSet,
        split: Split,
        settings: TuningSettings,
        checkpoint: Checkpoint,
        folder: Path | None,
    ) -> None:
        self.names, self.references, self.split, self.settings = names, references, split, settings
        self.metric = references.metric
        self.iterations: list[Iteration] = []
        self._merits: list[float] = []
        self.best_iteration = 0
        self.best_reranker: DenseNetwork | None = None
        self._decode, self._checkpoint, self._folder = decode, checkpoint, folder
        self._started_at = self._decoded_at = 0.0

    @property
    def since_best(self) -> int:
        """How many iterations have followed the one with the highest merit."""
        return len(self.iterations) - 1 - int(np.argmax(self._merits))

    def decode(self, weights: np.ndarray, network: DenseNetwork | None = None) -> Decoded:
        """Open an iteration: decode, or take the lists from a checkpoint."""
        whole_sentence = network is not None and not self.settings.hinge
        search = Search(dict(zip(self.names, weights.tolist(), strict=True)), network, whole_sentence)
        self._started_at = time.monotonic()
        stage, request = str(len(self.iterations)), fingerprint(asdict(search))
        nbest_lists = self._checkpoint.lists(stage, request, lambda: self._decode(search))
        self._decoded_at = time.monotonic()
        statistics = self.references.statistics(nbest_lists)
        for nbest in nbest_lists:
            self._check(nbest)
        inputs = [nbest.columns(self.names) for nbest in nbest_lists]
        return Decoded(search, nbest_lists, Lists.stack(inputs, statistics, self.metric))

    def _check(self, nbest: NbestList) -> None:
        if nbest.absent is not None or nbest.absent_totals is not None:
            raise TuningError("The decoder's lists have absent values. Join other sources in extra_features.")
        if nbest.names != self.names and set(nbest.names) - nbest.sparse != set(self.names) - nbest.sparse:
            raise TuningError(
                f"The weights are for [{' '.join(self.names)}], but the decoder's features are "
                f"[{' '.join(nbest.names)}]."
            )

    def record(
        self,
        decoded: Decoded,
        chosen: np.ndarray,
        pairs: tuple[int, float | None],
        entries: int,
        l1: float | None = None,
        reranker: DenseNetwork | None = None,
        converging: bool = False,
    ) -> None:
        """Close the iteration whose output was the rows `chosen`. `pairs` is their count and accuracy.

        While weights are `converging`, a later iteration counts as better unless its score is clearly lower.
        """
        statistics = decoded.lists.total(chosen[self.split.validation])
        pair_count, pair_accuracy = pairs
        iteration = Iteration(
            iteration=len(self.iterations),
            dev_bleu=float(self.metric.corpus_score(statistics)),
            length_ratio=self.metric.length_ratio(statistics),
            pairs=pair_count,
            pair_accuracy=pair_accuracy,
            entries=entries,
            decode_seconds=self._decoded_at - self._started_at,
            train_seconds=time.monotonic() - self._decoded_at,
            network_in_search=decoded.search.network is not None,
            l1=l1,
            weights=decoded.search.weights,
        )
        merit = float(self.metric.merit(statistics))
        if not self.iterations or merit > self._merit_to_beat(converging):
            self.best, self.best_iteration, self.best_reranker = decoded, iteration.iteration, reranker
        self.iterations.append(iteration)
        self._merits.append(merit)
        accuracy = "no" if iteration.pair_accuracy is None else f"{iteration.pair_accuracy:.1%}"
        log.info(
            f"Iteration {iteration.iteration}: dev {self.metric.label} {iteration.dev_bleu:.2f}, "
            f"length ratio {iteration.length_ratio:.3f}, {iteration.pairs} pairs, {accuracy} accuracy, "
            f"{iteration.decode_seconds:.1f} s decoding, {iteration.train_seconds:.1f} s training"
        )
        self.write_log()

    def _merit_to_beat(self, converging: bool) -> float:
        if not converging:
            return self._merits[self.best_iteration]
        return max(self._merits[0], (1 - _LUCK) * max(self._merits))

    def write_log(self, final_score: float | None = None) -> None:
        """`final_score` is the finished system's."""
        if self._folder is None:
            return
        content = {
            "format_version": _LOG_FORMAT_VERSION,
            "settings": asdict(self.settings),
            "iterations": [asdict(iteration) for iteration in self.iterations],
            "best_iteration": self.best_iteration,
            "dev_bleu": final_score,
        }
        write_bytes(self._folder / "log.json", json.dumps(content, indent=2).encode() + b"\n")
