"""How well translations and their source account for each other, by the lexicon alone (after IBM Model 1)."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from moses_ext.neural.parts import Parts

_FLOOR = 0.01


def lexical_scores(parts: Parts, source: Sequence[str], hypotheses: Sequence[str]) -> NDArray[np.float64]:
    """[hypotheses, 2]: sums of logs over the hypothesis's pieces, and over the source's."""
    given, sentences = parts.pieces(source, hypotheses)
    distinct, columns = np.unique([piece for sentence in sentences for piece in sentence], return_inverse=True)
    counts = np.zeros((len(sentences), len(distinct)))
    np.add.at(counts, (np.repeat(np.arange(len(sentences)), list(map(len, sentences))), columns), 1)
    evidence = parts.lexicon.evidence(torch.tensor([given]).long(), torch.tensor(distinct[None]).long())
    translation = torch.maximum(evidence.translation, evidence.identical)[0].numpy()
    # einsum, unlike BLAS, adds in one order whatever the thread count.
    supported = np.einsum("hd,d->h", counts, np.log(_FLOOR + translation.max(1, initial=0)))
    covered = np.einsum("hd,ds->hs", counts.clip(max=1), translation)
    return np.column_stack([supported, np.log(_FLOOR + covered.clip(max=1)).sum(1)])
