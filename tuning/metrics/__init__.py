"""The metrics that a system can be tuned for. Each module here lists those that it defines in `METRICS`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from tuning.errors import TuningError
from tuning.metrics.base import Metric
from tuning.metrics.bleu import BLEU

DEFAULT_METRIC = BLEU.name


def resolve_metric(metric: Metric | str) -> Metric:
    """The metric itself, or the one of that name."""
    if isinstance(metric, Metric):
        return metric
    return _metric_named(metric.strip().lower())


@cache
def _metric_named(name: str) -> Metric:
    metrics: dict[str, Metric] = {}
    for module in iter_modules(__path__):
        for metric in getattr(import_module(f"{__name__}.{module.name}"), "METRICS", ()):
            metrics[metric.name] = metric
    if name not in metrics:
        raise TuningError(f"There is no metric {name!r} to tune for. Choose {' or '.join(metrics)}.")
    return metrics[name]
