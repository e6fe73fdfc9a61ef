"""Sentences -> vectors -> similarities -> context scores (Costa-jussà et al. 2014).

A sentence is a sequence of tokens. Nothing here knows of Moses beyond its escapes, such as `&apos;`.
"""

from sentctx.errors import ContextError
from sentctx.features import Origins, largest_cosine, weighted_log_probability
from sentctx.neighbours import Similarities, SimilarityRow, nearest
from sentctx.space import KINDS, SentenceSpace, check_kind

__all__ = [
    "KINDS",
    "ContextError",
    "Origins",
    "SentenceSpace",
    "Similarities",
    "SimilarityRow",
    "check_kind",
    "largest_cosine",
    "nearest",
    "weighted_log_probability",
]
