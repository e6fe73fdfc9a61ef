"""Builds the parts that `train`, `attach` and `add` have in common. Each is reused if a rerun asks for the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from threading import Event

from moses_ext.alignment.links import Alignment, align
from moses_ext.alignment.stems import stemmed
from moses_ext.errors import InputError
from moses_ext.index.building import build_index
from moses_ext.index.lookup import CorpusIndex, Extraction
from moses_ext.model.draft import WAITING, Draft
from moses_ext.neural import NeuralSettings
from moses_ext.neural.pretrained import PRETRAINED, store_pretrained
from moses_ext.neural.settings import FEATURE_NAMES
from moses_ext.tables.provenance import PROVENANCE, save_labels
from moses_ext.text.numbered import NumberedText
from moses_ext.training.settings import TrainingSettings
from moses_ext.training.subcorpora import Subcorpora
from moses_ext.util.arrays import load_arrays, save_arrays
from moses_ext.util.checksums import fingerprint
from moses_ext.util.parallel import run_stoppable, thread_count
from moses_ext.util.progress import step, track
from sentctx import SentenceSpace

Sentences = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class AlignedCorpus:
    source: NumberedText
    target: NumberedText
    alignment: Alignment

    @cached_property
    def key(self) -> str:
        """Stands for the corpus among the inputs of a part."""
        return fingerprint(self.source, self.target, self.alignment)

    def followed_by(self, source: Sentences, target: Sentences, links: Alignment) -> "AlignedCorpus":
        return AlignedCorpus(
            NumberedText.of(chain(self.source, source)),
            NumberedText.of(chain(self.target, target)),
            Alignment.joined([self.alignment, links]),
        )


def corpus_of(draft: Draft) -> AlignedCorpus:
    if "index" not in draft.manifest.parts:
        raise InputError(f"{draft.folder} was tuned from a plain moses.ini, and has no corpus. Use `attach`.")
    index = CorpusIndex(draft.path("index"))
    return AlignedCorpus(index.source, index.target, index.alignment)


def aligned(
    draft: Draft, source: Sentences, target: Sentences, method: str, seed: int, threads: int | None, prefix: str = ""
) -> Alignment:
    """Aligning takes long, so its links too are kept for a rerun. `prefix` is that of subwords."""
    source, target = NumberedText.of(source), NumberedText.of(target)
    if (letters := draft.manifest.align_stems) and not prefix:
        source, target = stemmed(source, letters), stemmed(target, letters)

    def build(folder: Path) -> None:
        alignment = align(source, target, method=method, threads=threads, seed=seed)
        save_arrays(folder, {"links": alignment.links, "starts": alignment.starts})

    inputs = source, target, method, seed
    stored = load_arrays(draft.intermediate(f"{prefix}alignment", fingerprint(*inputs), build))
    return Alignment(stored["links"].copy(), stored["starts"].copy())


def add_index(
    draft: Draft, corpus: AlignedCorpus, extraction: Extraction, threads: int | None, prefix: str = ""
) -> None:
    def build(folder: Path) -> None:
        build_index(corpus.source, corpus.target, corpus.alignment, folder, extraction, threads)

    draft.add_reusable_part(f"{prefix}index", (corpus.key, extraction), build)


def add_provenance(draft: Draft, subcorpora: Subcorpora) -> None:
    """It serves every index over the same rows. A single corpus needs none."""
    if len(subcorpora.names) > 1:
        draft.add_part(PROVENANCE, partial(save_labels, subcorpora.labels))
        draft.update(corpora=list(subcorpora.names))


def add_context(draft: Draft, source: Sentences, source_key: str, settings: TrainingSettings) -> None:
    """A sentence space for each encoder of `settings`, in the place of any that the draft has."""
    language, is_compact = draft.manifest.src_lang, settings.extraction().estimates(len(source))

    def build(kind: str, folder: Path) -> None:
        with step(f"Sentence vectors ({kind})"):
            SentenceSpace.train(
                kind,
                source,
                language,
                folder,
                seed=settings.seed,
                device=settings.device,
                checkpoints=draft.work / "autoencoder",
                paper=settings.plain_context,
                clustered=is_compact,
                track=track,
            )

    draft.drop_parts("context")
    for number, kind in enumerate(settings.context):
        inputs = source_key, kind, language, settings.seed, settings.device, settings.plain_context, is_compact
        draft.add_reusable_part(f"context{number}", inputs, partial(build, kind))
    draft.update(
        context=list(settings.context),
        context_features=list(settings.context_features) if settings.context else [],
        neighbour_overlap=bool(settings.context) and not settings.plain_context,
    )


def add_pretrained(draft: Draft, settings: TrainingSettings) -> None:
    """It waits for the next tuning if the stored scorer may go by another."""
    if not settings.pretrained:
        return
    manifest = draft.manifest
    role = WAITING + PRETRAINED if manifest.tuned else PRETRAINED
    with step(f"Copying {settings.pretrained}"):
        draft.add_part(role, partial(store_pretrained, settings.pretrained, (manifest.src_lang, manifest.tgt_lang)))


def add_neural_models(draft: Draft, corpus: AlignedCorpus, settings: TrainingSettings, threads: int | None) -> None:
    """A model that the stored scorer was trained with stays in use, and its successor waits for the next tuning."""
    if not settings.neural:
        return
    from moses_ext.neural.training import train_until_stopped

    source, target = corpus.source, corpus.target
    tuned, stop = draft.manifest.tuned, Event()
    at_once = min(len(settings.neural), thread_count(threads))
    threads_each = thread_count(threads) // at_once

    def build(neural: NeuralSettings, folder: Path) -> None:
        train_until_stopped(source, target, folder, neural, corpus.alignment, draft.work / "neural", threads_each, stop)

    def add(neural: NeuralSettings) -> None:
        role = f"neural-{neural.direction}"
        draft.drop_parts(WAITING + role)
        if tuned and role in draft.manifest.parts and FEATURE_NAMES[neural.direction] in tuned.features:
            role = WAITING + role
        # Like its checkpoints, a finished model is good for a rerun on another device.
        draft.add_reusable_part(role, (corpus.key, replace(neural, device="auto")), partial(build, neural))

    # The matrices are small, so a core for each model gets far more done than all cores for one after the other.
    run_stoppable([partial(add, neural) for neural in settings.neural_settings(at_once)], at_once, stop)
