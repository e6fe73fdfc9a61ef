"""The size of a network and the length of its training, from the corpus and the budget.

Speed is assumed and not measured, so that a resumed training builds the same network. The clock still ends it on time.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from moses_ext.neural.settings import NeuralSettings

_USUAL_WIDTH = 192
_WORDS_A_MINUTE = 290_000  # On one core, at the usual width.
_COST_EXPONENT = 1.6  # Of the width.
_THREAD_EXPONENT = 0.7
_CORES_IN_A_GPU = 20
_GAIN_OF_BFLOAT16 = 2  # That of int16 is within the spread of processors, and is left out.
_MOST_EPOCHS = 60
# (width, the fewest words in the corpus, the fewest core minutes)
_WIDTHS = ((512, 5_000_000, 1500), (384, 1_500_000, 400), (256, 400_000, 130))
# (pieces, the fewest words in the corpus)
_SUBWORDS = ((16_000, 500_000), (10_000, 0))
# (pieces a side in one update, the fewest words in the corpus)
_BATCH_TOKENS = ((8000, 8_000_000), (4000, 3_000_000), (2000, 0))
_DROPOUT_BY_EPOCHS = {2: 0.03, 7: 0.15, 18: 0.15, 35: 0.22, 60: 0.3}
# Smaller pieces make an epoch longer, which pays only where there are many.
_SUBWORD_DROPOUT, _FEWEST_EPOCHS_FOR_IT = 0.05, 12
# Consistency training halves the epochs that fit into the minutes.
_FEWEST_EPOCHS_TO_HALVE = 20


@dataclass(frozen=True)
class Plan:
    width: int
    subwords: int
    batch_tokens: int
    epochs: int
    dropout: float
    subword_dropout: float
    consistent: bool

    def applied_to(self, settings: NeuralSettings) -> NeuralSettings:
        sizes = replace(settings, width=self.width, subwords=self.subwords, batch_tokens=self.batch_tokens)
        return replace(sizes, epochs=self.epochs, dropout=self.dropout, subword_dropout=self.subword_dropout)


def worth_in_cores(threads: int, on_gpu: bool, in_bfloat16: bool) -> float:
    """How many times as fast as on one usual core a network trains."""
    if on_gpu:
        return _CORES_IN_A_GPU
    return threads**_THREAD_EXPONENT * (_GAIN_OF_BFLOAT16 if in_bfloat16 else 1)


def plan_for(settings: NeuralSettings, words: int, cores: float) -> Plan:
    """Fills in what `settings` leave open. `words` is the mean of the corpus's two sides; the rest is one network's."""
    core_minutes = (settings.minutes or 0) * cores
    fitting = (width for width, corpus, budget in _WIDTHS if words >= corpus and core_minutes >= budget)
    width = settings.width or next(fitting, _USUAL_WIDTH)
    subwords = settings.subwords or next(pieces for pieces, corpus in _SUBWORDS if words >= corpus)
    batch_tokens = settings.batch_tokens or next(pieces for pieces, corpus in _BATCH_TOKENS if words >= corpus)
    epochs = settings.epochs or _MOST_EPOCHS
    minutes_an_epoch = words / _WORDS_A_MINUTE * (width / _USUAL_WIDTH) ** _COST_EXPONENT
    expected_epochs = min(epochs, core_minutes / minutes_an_epoch or math.inf)
    subword_dropout = settings.subword_dropout
    if subword_dropout is None:
        subword_dropout = _SUBWORD_DROPOUT if expected_epochs >= _FEWEST_EPOCHS_FOR_IT else 0.0
    if settings.dropout is not None:
        return Plan(width, subwords, batch_tokens, epochs, settings.dropout, subword_dropout, consistent=False)
    consistent = bool(settings.minutes) and expected_epochs >= _FEWEST_EPOCHS_TO_HALVE
    if consistent:
        expected_epochs = min(epochs, core_minutes / minutes_an_epoch / 2)
    dropout = float(np.interp(expected_epochs, list(_DROPOUT_BY_EPOCHS), list(_DROPOUT_BY_EPOCHS.values())))
    return Plan(width, subwords, batch_tokens, epochs, round(dropout, 2), subword_dropout, consistent)
