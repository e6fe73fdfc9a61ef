"""Builds the parts of a model that `train`, `attach` and `add` have in common."""

from collections.abc import Sequence

from moses_ext.alignment.links import Alignment
from moses_ext.model.editing import Draft
from moses_ext.training.settings import TrainingSettings
from moses_ext.util.progress import step, track
from sentctx import SentenceSpace

Sentences = Sequence[Sequence[str]]


def build_context(draft: Draft, source: Sentences, settings: TrainingSettings) -> None:
    draft.drop_parts("context")
    for number, kind in enumerate(settings.context):
        with step(f"Sentence vectors ({kind})"):
            SentenceSpace.train(
                kind,
                source,
                draft.manifest.src_lang,
                draft.new_part(f"context{number}"),
                seed=settings.seed,
                device=settings.device,
                checkpoints=draft.work / "autoencoder",
                paper=settings.plain_context,
                track=track,
            )
    draft.update(
        context=list(settings.context),
        context_features=list(settings.context_features) if settings.context else [],
        neighbour_overlap=bool(settings.context) and not settings.plain_context,
    )


def build_neural(
    draft: Draft,
    source: Sentences,
    target: Sentences,
    alignment: Alignment,
    settings: TrainingSettings,
    threads: int | None,
) -> None:
    for neural in settings.neural_settings():
        from moses_ext.neural import train_neural

        folder = draft.new_part(f"neural-{neural.direction}")
        train_neural(
            source, target, folder, neural, alignment=alignment, checkpoints=draft.work / "neural", threads=threads
        )
        # Each takes long, so a kill during the next must not lose it.
        draft.commit()
