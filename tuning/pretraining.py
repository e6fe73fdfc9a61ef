"""A first network from many lists of other sentences, which the development set then only has to adapt."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from tuning.errors import TuningError
from tuning.inputs import Inputs
from tuning.metrics.base import Metric
from tuning.nbest import NbestList
from tuning.pool import Lists
from tuning.runtime import Track, one_blas_thread
from tuning.scorer import DenseNetwork
from tuning.settings import TuningSettings
from tuning.trainers.starts import decoders_ranking

log = logging.getLogger("tuning")

Example = tuple[NbestList, Sequence[str]]
"""A sentence's list, and its references."""


@dataclass(frozen=True, eq=False)
class Pretrained:
    inputs: Inputs
    network: DenseNetwork

    def on(self, inputs: Inputs) -> DenseNetwork:
        """The same function of wider `inputs`, whose other columns weigh 0."""
        if missing := [name for name in self.inputs.names if name not in inputs.names]:
            raise TuningError(f"The corpus's lists have {' '.join(missing)}, which those of the dev set lack.")
        places = [inputs.columns.index(name) for name in self.inputs.columns]
        widening = np.eye(inputs.width)[places]
        return replace(
            self.network,
            hidden_weights=self.network.hidden_weights @ widening,
            linear_weights=self.network.linear_weights @ widening,
        )


def pretrain(
    examples: Iterable[Example], relative: bool, settings: TuningSettings, metric: Metric, track: Track
) -> Pretrained:
    """The examples are read once, and only their numbers are kept."""
    from tuning.trainers.expected_score import train_expected_score

    remaining = iter(examples)
    if (first := next(remaining, None)) is None:
        raise TuningError("There are no lists of the corpus to train on.")
    inputs = Inputs(tuple(name for name in first[0].names if name not in first[0].sparse), relative=relative)
    lists, totals = _stacked(chain([first], remaining), inputs, metric)
    log.info("Training a first network on %s lists of the corpus.", f"{len(lists):,}")
    with one_blas_thread():
        start, everything = decoders_ranking(lists, totals, inputs), np.ones((1, len(lists)), bool)
        trained = train_expected_score([lists], inputs, start, everything, settings, track)
    return Pretrained(inputs, trained.network)


def _stacked(examples: Iterable[Example], inputs: Inputs, metric: Metric) -> tuple[Lists, np.ndarray]:
    values, statistics, totals = [], [], []
    for nbest, references in examples:
        values.append(inputs.values(nbest, metric))
        statistics.append(metric.references(references).statistics(nbest.hypotheses))
        totals.append(nbest.totals)
    return Lists.stack(values, statistics, metric), np.concatenate(totals)
