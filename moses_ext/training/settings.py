"""What can be chosen about training, checked before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from moses_ext.alignment.links import METHODS
from moses_ext.errors import InputError
from moses_ext.index.lookup import Extraction
from moses_ext.neural import NeuralSettings
from moses_ext.neural.pretrained import require_library
from moses_ext.tables.columns import CONTEXT_FEATURES
from moses_ext.training.presets import PRESETS, preset_name
from sentctx import check_kind

_LONGEST_STEM = 100
_MOST_SUBWORDS = 100_000


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    context: Sequence[str] = ("lsi",)
    """Encoders: lsi, dae, tfidf or st:NAME. Empty, or "none", for no source context."""
    context_features: Sequence[str] = ("cosine", "weighted")
    """Under each encoder: the largest cosine, and the similarity-weighted p(e|f)."""
    plain_context: bool = False
    """The encoders as Costa-jussà et al. describe them, and no n-best feature from the nearest sentences."""
    hierarchical: bool = False
    empty_targets: bool = False
    """With `hierarchical`: add rules that translate a source word into nothing."""
    rule_limit: int = 100
    """The rules, or in a corpus of over 100,000 pairs also the phrases, kept for a frequent source.

    0 keeps all, and spares such a corpus every other shortcut too.
    """
    tokenized: bool = False
    aligner: str = "eflomal"
    align_stems: int = 0
    """Align words by so many first letters, which pools their forms in a small corpus; 0 aligns whole words."""
    lm_order: int = 5
    internal_test: int = 0
    """How many pairs to take out of training as a test set."""
    hold_out: int = 0
    """How many pairs to take out of training as a development set."""
    keep_noise: bool = False
    """Train also on untranslated pairs, on those in the wrong script, and on misaligned ones."""
    provenance: bool = True
    """Tune the trust in each corpus, or with development text or `respell` in the groups found in a single one."""
    respell: bool = False
    """Rewrite the corpus's target side where it is spelled otherwise than the development text, here or in `tune`."""
    back_translate: bool = False
    """Translate the monolingual text into the source language, and train on those pairs too."""
    subwords: int = 0
    """With so many pieces of words, `tune` builds a second system, and keeps it if its entries help."""
    neural: Sequence[str] = ()
    """Directions of neural models that score and search: forward, r2l, inverse."""
    neural_minutes: float | None = None
    """A budget of wall time for all of them together. Their size follows from it and from the corpus."""
    neural_epochs: int | None = NeuralSettings.epochs
    """The most passes over the corpus; None for as many as are of use."""
    neural_members: int = 1
    """How many networks of each direction work together."""
    pretrained: str | None = None
    """The hub name or folder of a translation model whose output joins the lists. It makes the system unconstrained."""
    device: str = "auto"
    seed: int = 1
    preset: str = "default"
    """Only recorded, for `tune`; `from_preset` applies one."""

    @classmethod
    def from_preset(cls, name: str | None, **changes: Any) -> "TrainingSettings":
        """A budget of minutes among `changes` is used in full, unless they limit the epochs too.

        A number of epochs among them takes the place of the preset's minutes.
        """
        if changes.get("neural_epochs"):
            changes.setdefault("neural_minutes", None)
        if changes.get("neural_minutes"):
            changes.setdefault("neural_epochs", None)
        return cls(**{**PRESETS[preset_name(name)].training, "preset": preset_name(name), **changes})

    def __post_init__(self) -> None:
        kinds = [check_kind(kind, self.device) for kind in _listed(self.context) if kind.lower() != "none"]
        for name, value in {
            "context": tuple(dict.fromkeys(kinds)),
            "context_features": tuple(dict.fromkeys(map(str.lower, _listed(self.context_features)))),
            "neural": tuple(dict.fromkeys(map(str.lower, _listed(self.neural)))),
            "aligner": self.aligner.strip().lower().replace("-", "_"),
            "preset": preset_name(self.preset),
        }.items():
            object.__setattr__(self, name, value)
        self.neural_settings()  # checks them
        if self.pretrained:
            require_library()
        if not self.context_features or not set(self.context_features) <= set(CONTEXT_FEATURES):
            raise InputError(f"The context features are {' and '.join(CONTEXT_FEATURES)}, not {self.context_features}.")
        if self.aligner not in METHODS:
            raise InputError(f"There is no aligner {self.aligner!r}. Choose {' or '.join(METHODS)}.")
        if not 2 <= self.lm_order <= 6:
            raise InputError(f"The language model's order must be 2 to 6, as for Moses, not {self.lm_order}.")
        if min(self.rule_limit, self.internal_test, self.hold_out, self.seed) < 0:
            raise InputError("The rule limit, the numbers of pairs to hold out and the seed cannot be negative.")
        if not 0 <= self.align_stems <= _LONGEST_STEM:
            raise InputError(f"A stem has 1 to {_LONGEST_STEM} letters, or 0 for whole words, not {self.align_stems}.")
        if not 0 <= self.subwords <= _MOST_SUBWORDS:
            raise InputError(f"There can be 1 to {_MOST_SUBWORDS:,} subwords, or 0 for none, not {self.subwords}.")
        if self.empty_targets and not self.hierarchical:
            raise InputError("Rules with empty targets need a hierarchical model. Add --hierarchical.")

    def extraction(self) -> Extraction:
        return Extraction(self.hierarchical, self.empty_targets, self.rule_limit)

    def neural_settings(self, at_once: int = 1) -> list[NeuralSettings]:
        """One for each direction. Those that are not trained `at_once` share the time budget."""
        directions: Sequence[Any] = self.neural
        return [
            NeuralSettings(
                direction=direction,
                minutes=self.neural_minutes and self.neural_minutes / ceil(len(directions) / at_once),
                epochs=self.neural_epochs,
                device=self.device,
                seed=self.seed,
                width=None,
                subwords=None,
                batch_tokens=None,
                dropout=None,
                subword_dropout=None,
                # On a long schedule the loss stalls while the learning rate is high, and falls again with it.
                patience=self.neural_epochs and NeuralSettings.patience,
                members=self.neural_members,
            )
            for direction in directions
        ]


def _listed(values: Sequence[str]) -> list[str]:
    """Takes "a,b" as well as ["a", "b"]."""
    text = values if isinstance(values, str) else ",".join(values)
    return [part.strip() for part in text.split(",") if part.strip()]
