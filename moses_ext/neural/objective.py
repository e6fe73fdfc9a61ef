"""What an update makes smaller. Each loss is a sum over the batch."""

from torch import Tensor

from moses_ext.neural.network import Scores

_GUIDE_WEIGHT = 0.3
_SOFTMAX_WEIGHT = 0.2
_SOFTMAX_AGREEMENT, _ATTENTION_AGREEMENT = 1.5, 0.5
_LEAST_ATTENTION = 1e-6


def translation_loss(scores: Scores, links: Tensor) -> Tensor:
    """For the target pieces, and for attending to the source pieces that `links` [batch, T, S] ties them to."""
    # The softmax also learns alone, or the lexicon's head start would starve it of gradient.
    likelihood = (1 - _SOFTMAX_WEIGHT) * scores.mixed.sum() + _SOFTMAX_WEIGHT * scores.generated.sum()
    on_links = ((scores.prediction.pointer * links).sum(2) + _LEAST_ATTENTION).log() * links.amax(2)
    return -likelihood - _GUIDE_WEIGHT * on_links.sum()


def inconsistency(scores: Scores) -> Tensor:
    """Of a batch whose second half repeats the first: how much dropout alone moves its choices (Liang et al. 2021)."""
    prediction = scores.prediction
    of_attention = _divergence(prediction.gates) + _divergence((prediction.pointer + _LEAST_ATTENTION).log())
    return _SOFTMAX_AGREEMENT * sum(map(_divergence, scores.choices)) + _ATTENTION_AGREEMENT * of_attention


def _divergence(log_probabilities: Tensor) -> Tensor:
    """Kullback and Leibler's between the two halves, as the mean of both ways."""
    first, second = log_probabilities.chunk(2)
    first_probabilities, second_probabilities = log_probabilities.exp().chunk(2)
    return ((first_probabilities - second_probabilities) * (first - second)).sum() / 2
