"""The metrics that a system can be tuned for."""

from tuning.errors import TuningError
from tuning.metrics.base import Metric
from tuning.metrics.bleu import BLEU
from tuning.metrics.chrf import CHRF, CHRF_PLUS_PLUS

METRICS: dict[str, Metric] = {metric.name: metric for metric in (BLEU, CHRF, CHRF_PLUS_PLUS)}
DEFAULT_METRIC = BLEU.name


def resolve_metric(metric: Metric | str) -> Metric:
    """The metric itself, or the one of that name."""
    if isinstance(metric, Metric):
        return metric
    name = metric.strip().lower()
    if name not in METRICS:
        raise TuningError(f"There is no metric {name!r} to tune for. Choose among {', '.join(METRICS)}.")
    return METRICS[name]
