"""N-best lists and references in, a scorer out. Knows nothing of decoders; only training imports torch."""

from tuning.errors import TuningError
from tuning.fitting import fit
from tuning.loop.history import Iteration, Search
from tuning.loop.tuner import TuningResult, tune
from tuning.mbr import agreement, mbr_choice
from tuning.metrics.bleu import corpus_bleu
from tuning.nbest import NbestList, column_names, format_nbest
from tuning.nbest_files import read_nbest
from tuning.scorer import DenseNetwork, Scorer
from tuning.settings import TuningSettings
from tuning.significance import Estimate, estimate_scores

__all__ = [
    "DenseNetwork",
    "Estimate",
    "Iteration",
    "NbestList",
    "Scorer",
    "Search",
    "TuningError",
    "TuningResult",
    "TuningSettings",
    "agreement",
    "column_names",
    "corpus_bleu",
    "estimate_scores",
    "fit",
    "format_nbest",
    "mbr_choice",
    "read_nbest",
    "tune",
]
