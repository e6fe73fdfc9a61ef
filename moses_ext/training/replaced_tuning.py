"""Whether a new tuning does worse than the one that it replaces."""

from collections.abc import Callable
from typing import Any

from moses_ext.errors import MosesExtError
from moses_ext.model.opening import Model
from moses_ext.training.dev_sets import DevSet
from moses_ext.translation.choice import best_entries, make_choice
from moses_ext.translation.engine import Engine
from moses_ext.util.progress import log, step
from tuning import TuningError

_SMALLEST_LOSS = 0.05


def warn_if_worse(new: Model, old: Model, dev: DevSet, open_engine: Callable[[Model], Engine]) -> None:
    """Both tuned models translate the sentences that choose settings, and the new one's metric judges them.

    Their stored scores would not do: those may be of other sets or metrics, or from before pairs were added.
    """
    assert new.scorer
    metric = new.scorer.metric
    first = len(dev.sentences) - dev.held_out if dev.held_out else 0
    sentences, references = dev.sentences[first:], dev.references[first:]

    def score(model: Model) -> float:
        engine = open_engine(model)
        statistics = metric.sentence_statistics(best_entries(engine, make_choice(engine), sentences), references)
        return float(metric.corpus_score(statistics.sum(axis=0)))

    with step("Comparing with the earlier tuning"):
        try:
            before = score(old)
        except (MosesExtError, TuningError) as error:
            log.info("The earlier tuning cannot be run, so it is not compared with the new one. (%s)", error)
            return
        after = score(new)
    figures = f"Translating the dev set gives {metric.label} {after:.2f} now, and {before:.2f} with the earlier tuning."
    if after > before - _SMALLEST_LOSS:
        log.info("%s", figures)
        return
    changes = _changes(_settings(old), _settings(new))
    advice = f"That one had {changes}." if changes else "That one had the same settings, but perhaps another dev set."
    log.warning("This tuning is worse than the one that it replaces. %s %s", figures, advice)


def _settings(model: Model) -> dict[str, Any]:
    tuned = model.manifest.tuned
    assert tuned
    # Groups follow from the model's columns, unless the user names them, and are too long to print.
    shown = {name: value for name, value in tuned.settings.items() if name != "groups"}
    return {**shown, "ignored": list(shown.get("ignored", ())), "flags": " ".join(tuned.flags)}


def _changes(old: dict[str, Any], new: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in old.items() if new.get(name) != value)
