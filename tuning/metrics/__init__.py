"""The metrics that a system can be tuned for."""

from tuning.errors import TuningError
from tuning.metrics.base import Metric
from tuning.metrics.bleu import BLEU

METRICS: dict[str, Metric] = {BLEU.name: BLEU}
DEFAULT_METRIC = BLEU.name


def resolve_metric(metric: Metric | str) -> Metric:
    """The metric itself, or the one of that name."""
    if isinstance(metric, Metric):
        return metric
    name = metric.strip().lower()
    if name not in METRICS:
        raise TuningError(f"There is no metric {name!r} to tune for. Choose {' or '.join(METRICS)}.")
    return METRICS[name]
