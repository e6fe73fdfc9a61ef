"""Builds a model's language model: a mixture of one for each corpus and one for the monolingual text."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from moses_ext.index.lookup import Extraction
from moses_ext.lm.estimation import estimate_any_size
from moses_ext.lm.interpolation import best_weights, interpolate
from moses_ext.lm.storage import load_language_model, save_language_model
from moses_ext.model.draft import Draft
from moses_ext.text.numbered import NumberedText
from moses_ext.training.subcorpora import Subcorpora
from moses_ext.util.arrays import load_arrays, load_words, save_arrays, save_words
from moses_ext.util.progress import log, step

Sentences = Sequence[Sequence[str]]
_SHARES_FILE = "shares.json"
_MONOLINGUAL = "the monolingual text"


def add_monolingual_model(draft: Draft, text: NumberedText, order: int, prefix: str = "") -> None:
    """It stays in the model, so that `add` can mix it with the grown corpus's."""

    compact = _is_compact(draft, text)

    def build(folder: Path) -> None:
        save_language_model(estimate_any_size(text, order, draft.work, compact), folder)

    draft.add_reusable_part(f"{prefix}mono-lm", (text, order, compact), build)


def _is_compact(draft: Draft, text: NumberedText) -> bool:
    """For a large text, unless the model is to be exact."""
    return Extraction.load(draft.path("index")).estimates(len(text))


def save_monolingual_text(text: NumberedText, folder: Path) -> None:
    save_arrays(folder, {"tokens": text.tokens, "starts": text.starts})
    save_words(folder / "words.txt", text.words)


def load_monolingual_text(folder: Path) -> NumberedText:
    arrays = load_arrays(folder)
    return NumberedText(load_words(folder / "words.txt"), arrays["tokens"], arrays["starts"])


def add_language_model(
    draft: Draft, target: NumberedText, subcorpora: Subcorpora, order: int, dev: Sentences = (), prefix: str = ""
) -> None:
    """The mixture's shares are set on `dev`. Without that the draft's stay, and if it has none the corpora are pooled.

    Back-translated rows are left out, since the monolingual model has their text. `prefix` stands before the roles.
    """
    role, mono_role, manifest = f"{prefix}lm", f"{prefix}mono-lm", draft.manifest
    has_mono = mono_role in manifest.parts
    old_shares = stored_shares(draft.path(role)) if role in manifest.parts else {}
    if not (old_shares or prefix) and manifest.lm_weight is not None:  # an earlier release kept only this
        old_shares = {subcorpora.names[0]: manifest.lm_weight, _MONOLINGUAL: 1 - manifest.lm_weight}

    def build(folder: Path) -> float | None:
        texts = _texts_by_corpus(target, subcorpora) if dev or old_shares else {"": target}
        models = {
            name: estimate_any_size(text, order, draft.work, _is_compact(draft, text)) for name, text in texts.items()
        }
        if has_mono:
            models[_MONOLINGUAL] = load_language_model(draft.path(mono_role))
        components = list(models.values())
        if len(components) == 1:
            save_language_model(components[0], folder)
            return None
        weights = best_weights(components, dev) if dev else list(old_shares.values())
        shares = dict(zip(models, weights, strict=True))
        log.info("Language model: %s.", ", ".join(f"{share:.1%} {name}" for name, share in shares.items()))
        with step("Mixing the language models"):
            save_language_model(interpolate(components, weights), folder)
        (folder / _SHARES_FILE).write_text(json.dumps(shares))
        return sum(weights[:-1]) if has_mono else None

    mono = manifest.part(mono_role).content() if has_mono else None
    inputs = target, subcorpora, order, mono, old_shares, dev, _is_compact(draft, target)
    corpus_share = draft.add_reusable_part(role, inputs, build)
    if not prefix:
        draft.update(lm_weight=corpus_share)


def stored_shares(folder: Path) -> Mapping[str, float]:
    """Of a stored language model, by corpus, and last that of any monolingual text. Empty if it is no mixture."""
    path = folder / _SHARES_FILE
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _texts_by_corpus(target: NumberedText, subcorpora: Subcorpora) -> dict[str, NumberedText]:
    if len(subcorpora.names) == 1:
        return {subcorpora.names[0]: target}
    return {name: target.select(subcorpora.rows_of(name)) for name in subcorpora.human_names}
