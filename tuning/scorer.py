"""A trained scorer: applied, saved and loaded with numpy alone."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from tuning.errors import TuningError
from tuning.fillers import Fillers
from tuning.inputs import TOTAL, Inputs
from tuning.mbr import head_gains, mbr_choices
from tuning.metrics import DEFAULT_METRIC, resolve_metric
from tuning.metrics.base import Metric
from tuning.native._ngrams import weighted_sums
from tuning.nbest import NbestList, rows_with_totals
from tuning.reliability import Reliability
from tuning.storage import load_arrays, save_arrays

_DEFAULT_METRIC = resolve_metric(DEFAULT_METRIC)
_ACTIVATIONS_AT_ONCE = 1 << 20
_RELIABILITY = "reliability"


@dataclass(frozen=True, eq=False)
class DenseNetwork:
    """s(x) = linear . x + output . sigmoid(hidden x + hidden_bias) + output_bias, on unscaled inputs."""

    hidden_weights: np.ndarray  # [H, F]
    hidden_bias: np.ndarray  # [H]
    output_weights: np.ndarray  # [H]
    output_bias: float
    linear_weights: np.ndarray  # [F]

    @classmethod
    def linear(cls, weights: np.ndarray) -> "DenseNetwork":
        return cls(np.zeros((0, len(weights))), np.zeros(0), np.zeros(0), 0.0, np.asarray(weights, float))

    def score(self, inputs: np.ndarray) -> np.ndarray:
        """float64[n] for inputs[n, F]."""
        rows = max(_ACTIVATIONS_AT_ONCE // max(len(self.hidden_bias), 1), 1)
        if len(inputs) > rows:
            return np.concatenate([self.score(inputs[start : start + rows]) for start in range(0, len(inputs), rows)])
        values = np.ascontiguousarray(inputs, np.float64)
        # These and einsum, unlike BLAS, add in one order whatever the thread count.
        hidden = weighted_sums(values, np.ascontiguousarray(self.hidden_weights, np.float64))
        activations = 0.5 + 0.5 * np.tanh(0.5 * (hidden + self.hidden_bias))
        output = np.einsum("nh,h->n", activations, self.output_weights)
        return np.einsum("nf,f->n", values, self.linear_weights) + output + self.output_bias

    def plus_linear(self, weights: np.ndarray) -> "DenseNetwork":
        return replace(self, linear_weights=self.linear_weights + weights)

    def plus(self, other: "DenseNetwork") -> "DenseNetwork":
        """The sum of the two scores, with the hidden nodes of both."""
        return DenseNetwork(
            np.concatenate([self.hidden_weights, other.hidden_weights]),
            np.concatenate([self.hidden_bias, other.hidden_bias]),
            np.concatenate([self.output_weights, other.output_weights]),
            self.output_bias + other.output_bias,
            self.linear_weights + other.linear_weights,
        )

    def times(self, factor: float) -> "DenseNetwork":
        return replace(
            self,
            output_weights=self.output_weights * factor,
            output_bias=self.output_bias * factor,
            linear_weights=self.linear_weights * factor,
        )


@dataclass(frozen=True, eq=False)
class Scorer:
    """Picks an entry from an n-best list. Make one with `fit`, `tune` or `Scorer.load`.

    Without a `network` it keeps the decoder's totals.
    `mbr` says whether `choose` uses MBR unless told, and `mbr_scale` is the scale that did best on the
    development set. `search` is the scorer that ranks hypotheses inside the decoder, if there is one.
    `metric` is what it was trained for, and gives the gains for consensus and MBR. An entry with needless `fillers`
    keeps its score, but is not chosen.
    """

    inputs: Inputs
    network: DenseNetwork | None
    mbr: bool = False
    mbr_scale: float = 1.0
    search: "Scorer | None" = None
    metric: Metric = _DEFAULT_METRIC
    fillers: Fillers | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The features that a list must have, in any order."""
        return self.inputs.names

    @property
    def in_search(self) -> bool:
        return self.search is not None

    def score(self, nbest_list: NbestList) -> np.ndarray:
        """float64[n], higher is better. A list with other features is refused.

        An entry without a total scores minus infinity, unless the network was trained on such entries.
        """
        return self.decide(nbest_list, mbr=False)[1]

    def choose(self, nbest_list: NbestList, mbr: bool | None = None) -> int:
        """The index of the best entry; the first wins a tie."""
        return self.decide(nbest_list, mbr)[0]

    def decide(self, nbest_list: NbestList, mbr: bool | None = None) -> tuple[int, np.ndarray]:
        """What `choose` and `score` give, for the cost of one of them."""
        if mbr is None:
            mbr = self.mbr
        needs_totals = self.network is None or TOTAL not in self.inputs.optional
        if nbest_list.absent_totals is None or not needs_totals:
            return self._decide(nbest_list, mbr)
        rows = rows_with_totals(nbest_list)
        scores = np.full(len(nbest_list), -np.inf)
        choice, scores[rows] = self._decide(nbest_list.take(rows), mbr)
        return int(rows[choice]), scores

    def _decide(self, nbest_list: NbestList, mbr: bool) -> tuple[int, np.ndarray]:
        self.inputs.check(nbest_list)
        gains = None
        if self.network is None:
            scores = nbest_list.totals
        else:
            if self.inputs.relative:
                gains = head_gains(nbest_list.hypotheses, self.metric)
            scores = self.network.score(self.inputs.values(nbest_list, self.metric, gains))
        return pick(self, nbest_list, scores, mbr, gains), scores

    def dense(self, names: Sequence[str]) -> DenseNetwork:
        """The network for a decoder whose feature columns are `names`."""
        if self.search is not None:
            return self.search.dense(names)
        if self.inputs.relative or self.inputs.absences or self.network is None:
            raise TuningError("This scorer only reranks lists. Tune one for use inside the search.")
        features = self.inputs.features
        if sorted(names) != sorted(features):
            raise TuningError(
                f"The scorer's features are [{' '.join(features)}], but the decoder's are [{' '.join(names)}]. "
                "Tune again with this decoder."
            )
        order = [features.index(name) for name in names]
        return replace(
            self.network,
            hidden_weights=np.ascontiguousarray(self.network.hidden_weights[:, order]),
            linear_weights=self.network.linear_weights[order],
        )

    def save(self, path: Path | str) -> None:
        """Write one safetensors file, replacing `path` only once it is whole."""
        parts = {"reranker": self}
        if self.search is not None:
            parts["search"] = self.search
        arrays: dict[str, np.ndarray] = {}
        metadata: dict[str, Any] = {"metric": self.metric.name}
        if self.fillers:
            metadata["fillers"] = {name: values.tolist() for name, values in asdict(self.fillers).items()}
        for part, scorer in parts.items():
            inputs = asdict(scorer.inputs)
            for name, values in (inputs.pop("reliability") or {}).items():
                arrays[f"{_RELIABILITY}.{name}"] = values
            metadata[part] = {**inputs, "mbr": scorer.mbr, "mbr_scale": scorer.mbr_scale}
            if scorer.network is not None:
                for name, weights in asdict(scorer.network).items():
                    arrays[f"{part}.{name}"] = np.atleast_1d(weights).astype(np.float64)
        save_arrays(Path(path), "scorer", arrays, metadata)

    @classmethod
    def load(cls, path: Path | str) -> "Scorer":
        """Read what `save` wrote, in this release or an earlier one. A damaged file is refused."""
        arrays, metadata = load_arrays(Path(path), "scorer")
        try:
            metric = resolve_metric(metadata.get("metric", "bleu"))  # format 1 knew no other
        except TuningError as error:
            raise TuningError(f"{path} was trained for a metric that this release lacks. Upgrade moses-ext.") from error
        try:
            scorer = _restore(arrays, metadata, "reranker", metric)
            if stored := metadata.get("fillers"):
                fillers = Fillers(np.array(stored["keys"], np.uint64), np.array(stored["shares"], float))
                scorer = replace(scorer, fillers=fillers)
            if "search" in metadata:
                scorer = replace(scorer, search=_restore(arrays, metadata, "search", metric))
        except (KeyError, TypeError, ValueError) as error:
            raise TuningError(f"{path} is a damaged scorer file ({error}). Make it again.") from error
        return scorer


def pick(scorer: Scorer, nbest: NbestList, scores: np.ndarray, mbr: bool, gains: np.ndarray | None) -> int:
    """The entry that `scorer` takes, given these scores. `gains` are the list's `head_gains`, if they are at hand."""
    if scorer.fillers:
        scores = scorer.fillers.held_back(nbest, scores)
    if not mbr:
        return int(scores.argmax())
    return int(mbr_choices(nbest.hypotheses, scores, np.array([scorer.mbr_scale]), scorer.metric, gains=gains)[0])


def _restore(arrays: dict[str, np.ndarray], metadata: dict[str, Any], part: str, metric: Metric) -> Scorer:
    stored = metadata[part]
    absences = tuple(tuple(group) for group in stored.get("absences", ()))  # format 1 has none
    inputs = Inputs(tuple(stored["names"]), tuple(stored["sparse"]), bool(stored["relative"]), absences)
    if inputs.relative and f"{_RELIABILITY}.keys" in arrays:
        inputs = replace(inputs, reliability=_restore_reliability(arrays))
    network = None
    if any(name.startswith(part) for name in arrays):
        network = _restore_network([arrays[f"{part}.{field.name}"] for field in fields(DenseNetwork)], inputs.width)
    mbr_scale = float(stored["mbr_scale"])
    if not np.isfinite(mbr_scale):
        raise ValueError("MBR's scale is not finite")
    return Scorer(inputs, network, bool(stored["mbr"]), mbr_scale, metric=metric)


def _restore_reliability(arrays: dict[str, np.ndarray]) -> Reliability:
    keys, weights = arrays[f"{_RELIABILITY}.keys"], arrays[f"{_RELIABILITY}.weights"]
    if keys.ndim != 1 or keys.shape != weights.shape or not np.isfinite(weights).all():
        raise ValueError("its words do not each have a finite weight")
    return Reliability(keys, weights)


def _restore_network(arrays: list[np.ndarray], width: int) -> DenseNetwork:
    hidden, hidden_bias, output, output_bias, linear = arrays
    nodes = len(hidden)
    if [array.shape for array in arrays] != [(nodes, width), (nodes,), (nodes,), (1,), (width,)]:
        raise ValueError("its weights do not fit its features")
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError("a weight is not finite")
    return DenseNetwork(hidden, hidden_bias, output, float(output_bias[0]), linear)
