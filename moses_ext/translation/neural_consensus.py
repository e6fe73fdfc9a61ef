"""How well an entry agrees with those that the neural models like."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ext.tables.sentence import SentenceTable
from tuning import NbestList, agreement

CONSENSUS_NAME = "NeuralConsensus"


@dataclass(frozen=True)
class NeuralConsensus:
    """Its expected sentence BLEU under the mean of the models' scores. The scorer's own consensus is the decoder's."""

    score_names: Sequence[str]
    names = (CONSENSUS_NAME,)

    def values(self, table: SentenceTable, nbest: NbestList) -> NDArray[np.float32]:
        lengths = np.array([len(text.split()) + 1 for text in nbest.hypotheses])
        # By word, or the shortest entries would have all the probability.
        scores = nbest.columns(tuple(self.score_names)).mean(axis=1) / lengths * lengths.mean()
        scored = NbestList(nbest.hypotheses, np.empty((len(nbest), 0)), scores, ())
        best_first = scored.take(np.argsort(-scores, kind="stable"))
        return agreement(nbest.hypotheses, best_first, "bleu", scale=1.0)[:, None].astype(np.float32)
