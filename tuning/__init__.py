"""N-best lists and references in, a scorer out. Knows nothing of decoders; only training imports torch."""

from tuning.bleu import corpus_bleu
from tuning.errors import TuningError
from tuning.fitting import fit
from tuning.history import Iteration, Search
from tuning.loop import TuningResult, tune
from tuning.mbr import mbr_choice
from tuning.nbest import NbestList, column_names, format_nbest
from tuning.nbest_files import read_nbest
from tuning.scorer import DenseNetwork, Scorer
from tuning.settings import TuningSettings

__all__ = [
    "DenseNetwork",
    "Iteration",
    "NbestList",
    "Scorer",
    "Search",
    "TuningError",
    "TuningResult",
    "TuningSettings",
    "column_names",
    "corpus_bleu",
    "fit",
    "format_nbest",
    "mbr_choice",
    "read_nbest",
    "tune",
]
