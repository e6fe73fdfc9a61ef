"""Everything that can be set about tuning, checked before any work starts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tuning.errors import TuningError
from tuning.metrics import DEFAULT_METRIC, resolve_metric
from tuning.metrics.base import Metric

MAX_WIDTH = 4096
MAX_CORPUS_LISTS = 50_000

# Algorithm 1 of Huang et al. (2015).
_PAPER_NAME = "huang-2015"
_PAPER_SETTINGS: dict[str, Any] = {
    "scorer": "gn",
    "criterion": "bw",
    "objective": "hinge",
    "optimiser": "conjugate",
    "iterations": 15,
    "nbest": 20,
    "in_search": True,
    "mbr": False,
    "relative": False,
    "set_length": False,
    "early_stop": False,
}


@dataclass(frozen=True)
class TuningSettings:
    """Settings of `fit` and `tune`; docs/tuning.md explains each."""

    scorer: str = "tlayer:20"  # gn, tdn, tlayer:N, linear or mert
    criterion: str | None = None  # bw, br or pw; naming one selects the hinge loss
    objective: str = "expected-bleu"  # the metric's expected score; or hinge, which uses bw unless told
    optimiser: str = "adam"  # or conjugate, for the hinge loss
    iterations: int = 15
    nbest: int = 100
    seed: int = 1
    in_search: bool = False
    mbr: bool | None = None  # None: where it wins on the development set
    relative: bool = True  # a reranker sees values relative to their list, and consensus
    set_length: bool = True
    early_stop: bool = True
    earlier_weight: float = 0.1  # of earlier iterations' pairs; current ones weigh the rest of 1
    l1: float | None = None  # the hinge loss's lambda; None: chosen on held-out lists
    groups: Sequence[Sequence[str]] | None = None  # for gn; other features get default groups
    ignored: Sequence[str] = ()  # features that the scorer does not see
    metric: str = DEFAULT_METRIC  # or chrf or chrf++
    max_length_ratio: float = 1.1  # for chrF: the output's characters over the references'
    reliability: bool = True  # try inputs that say how often the references confirm an entry's words
    corpus_lists: int = 0  # training sentences that are decoded for a first network

    def __post_init__(self) -> None:
        for name in ("scorer", "criterion", "objective", "optimiser", "metric"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, value.strip().lower())
        object.__setattr__(self, "ignored", tuple(self.ignored))
        if self.groups is not None:
            object.__setattr__(self, "groups", tuple(tuple(group) for group in self.groups))
        self._check()

    def _check(self) -> None:
        tlayer = re.fullmatch(r"tlayer:([0-9]{1,9})", self.scorer)
        is_tlayer = tlayer is not None and 1 <= int(tlayer[1]) <= MAX_WIDTH
        if not is_tlayer and self.scorer not in ("gn", "tdn", "linear", "mert"):
            raise TuningError(
                f"There is no scorer {self.scorer!r}. Choose gn, tdn, linear, mert, or tlayer:N with N "
                f"from 1 to {MAX_WIDTH}."
            )
        for name, value, choices in (
            ("criterion", self.criterion or "bw", ("bw", "br", "pw")),
            ("objective", self.objective, ("expected-bleu", "hinge")),
            ("optimiser", self.optimiser, ("adam", "conjugate")),
        ):
            if value not in choices:
                raise TuningError(f"There is no {name} {value!r}. Choose {' or '.join(choices)}.")
        resolve_metric(self.metric)
        if not 0.5 <= self.max_length_ratio <= 10:
            raise TuningError(f"max_length_ratio is {self.max_length_ratio}; it must be from 0.5 to 10.")
        if self.iterations < 1 or self.nbest < 1 or self.seed < 0:
            raise TuningError("iterations and nbest must be at least 1, and the seed at least 0.")
        if not 0 <= self.earlier_weight < 1:
            raise TuningError(f"earlier_weight is {self.earlier_weight}; it must be from 0 to below 1.")
        if self.l1 is not None and not 0 <= self.l1 < float("inf"):
            raise TuningError(f"l1 is {self.l1}; it must be a finite number, 0 or more.")
        if self.scorer != "mert" and not self.hinge and (self.optimiser != "adam" or self.l1 is not None):
            raise TuningError("l1 and the conjugate optimiser belong to the hinge loss. Name a criterion.")
        if not 0 <= self.corpus_lists <= MAX_CORPUS_LISTS:
            raise TuningError(f"corpus_lists is {self.corpus_lists}; it must be from 0 to {MAX_CORPUS_LISTS:,}.")
        if self.corpus_lists and (self.scorer == "mert" or self.hinge):
            raise TuningError("corpus_lists goes with the expected score, and not with MERT or the hinge loss.")
        counts = Counter(self._grouped_names())
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise TuningError(f"A feature can be in one group only, but {' '.join(repeated)} is in several.")

    def _grouped_names(self) -> list[str]:
        return [name for group in self.groups or () for name in group]

    def check_features(self, names: Sequence[str]) -> None:
        """Raise TuningError if `groups` or `ignored` has a feature that is not among `names`."""
        named = [*self.ignored, *self._grouped_names()]
        if unknown := [name for name in named if name not in names]:
            raise TuningError(f"Cannot group or ignore {' '.join(unknown)}: the features are {' '.join(names)}.")

    @property
    def hinge(self) -> bool:
        """Whether the network is trained on pairs, with the hinge loss."""
        return self.scorer != "mert" and (self.objective == "hinge" or self.criterion is not None)

    @classmethod
    def preset(cls, name: str, **changes: Any) -> "TuningSettings":
        """The settings of the paper "huang-2015", with `changes` on top."""
        if name.strip().lower() != _PAPER_NAME:
            raise TuningError(f"There is no tuning preset {name!r}. Choose {_PAPER_NAME}.")
        return cls(**{**_PAPER_SETTINGS, **changes})


def metric_to_tune_for(settings: TuningSettings, metric: Metric | str) -> Metric:
    """The settings' metric, unless `metric` is another than the default; bounded in length as they say."""
    chosen = settings.metric if metric == DEFAULT_METRIC else metric
    return resolve_metric(chosen).within_length(settings.max_length_ratio)
