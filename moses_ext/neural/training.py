"""From a tokenised corpus to a stored neural model."""

import hashlib
import math
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from threading import Event, Lock

import numpy as np
import torch

from moses_ext.errors import InputError
from moses_ext.neural.checkpoint import Checkpoint
from moses_ext.neural.corpus import Corpus, Integers, WordAlignment
from moses_ext.neural.examples import Examples
from moses_ext.neural.lessons import AlignedWords, Lessons
from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.model import NeuralModel
from moses_ext.neural.network import Network
from moses_ext.neural.parts import LONGEST_TRAINED
from moses_ext.neural.plan import Plan, plan_for, worth_in_cores
from moses_ext.neural.products import fastest_factor_type
from moses_ext.neural.runtime import find_device, flushing_denormals, torch_threads
from moses_ext.neural.settings import NeuralSettings
from moses_ext.neural.subwords import Subwords
from moses_ext.neural.trainer import ALGORITHM_VERSION, Trainer
from moses_ext.text.numbered import NumberedText
from moses_ext.util.parallel import run_stoppable, thread_count
from moses_ext.util.progress import log, step

Sentences = Sequence[Sequence[str]]
_MOST_HELD_OUT = 250
_MOST_THREADS = 8  # The matrices are too small to share among more.
_SEEDS_APART = 1000  # So that two seeds' ensembles share no member.
_seeding = Lock()


def train_neural(
    source: Sentences,
    target: Sentences,
    folder: Path,
    settings: NeuralSettings,
    *,
    alignment: WordAlignment | None = None,
    checkpoints: Path | None = None,
    threads: int | None = None,
) -> None:
    """Train one model on tokenised pairs and write it into `folder`.

    The corpus and `alignment` are given source to target, whatever the direction. Without an alignment the
    model has no lexicon, and learns much more slowly. A call with the same corpus and settings resumes
    from the folder `checkpoints`.
    """
    given, wanted = _numbered(source), _numbered(target)
    train_until_stopped(given, wanted, folder, settings, alignment, checkpoints, thread_count(threads), Event())


def _numbered(sentences: Sentences) -> NumberedText:
    # An empty token would end its sentence. A space has no pieces either, and so becomes the unknown one.
    return NumberedText.of([word or " " for word in sentence] for sentence in sentences)


def train_until_stopped(
    source: NumberedText,
    target: NumberedText,
    folder: Path,
    settings: NeuralSettings,
    alignment: WordAlignment | None,
    checkpoints: Path | None,
    threads: int,
    stop: Event,
) -> None:
    """`train_neural` as a job of `run_stoppable`."""
    started = time.monotonic()
    device = find_device(settings.device)
    links, starts = _checked_links(source, target, alignment)
    if settings.direction == "inverse":
        source, target, links = target, source, links[:, ::-1]
    at_once = min(settings.members, threads)
    threads = min(threads // at_once, _MOST_THREADS)
    own = replace(settings, minutes=settings.minutes and settings.minutes / math.ceil(settings.members / at_once))
    words = int(source.lengths.sum() + target.lengths.sum()) // 2
    cores = worth_in_cores(
        threads, on_gpu=device.type != "cpu", in_bfloat16=fastest_factor_type(device, threads) == torch.bfloat16
    )
    plan = plan_for(own, words, cores)
    aligned = AlignedWords(source, target, links, starts, backwards=settings.direction == "r2l")
    lessons = _lessons(aligned, plan.subwords, settings)
    subwords = lessons.subwords
    preparation = time.monotonic() - started

    def train_member(trainer: Trainer, checkpoint: Checkpoint | None) -> None:
        with torch_threads(threads), flushing_denormals():
            trainer.run(checkpoint, time.monotonic() - preparation)

    members = []
    for member in range(settings.members):
        name = f"{settings.direction}-{member + 1}" if member else settings.direction
        seeded = replace(plan.applied_to(own), seed=settings.seed + member * _SEEDS_APART)
        network = _new_network(len(subwords), plan, seeded).to(device)
        checkpoint = None
        if checkpoints:
            key = _checkpoint_key(lessons, network, seeded, plan.consistent)
            checkpoint = Checkpoint(checkpoints / f"neural-{name}.safetensors", key)
        members.append((Trainer(network, lessons, seeded, plan.consistent, name, stop), checkpoint))
    run_stoppable([partial(train_member, *member) for member in members], at_once, stop)

    trainers = [trainer for trainer, _ in members]
    record = {"settings": asdict(plan.applied_to(settings)), "held_out_losses": trainers[0].position.losses}
    networks = [trainer.network for trainer in trainers]
    NeuralModel(settings.direction, subwords, lessons.lexicon, networks, record, lessons.examples).save(folder)
    for _, checkpoint in members:
        if checkpoint:
            checkpoint.path.unlink(missing_ok=True)


def _lessons(words: AlignedWords, size: int, settings: NeuralSettings) -> Lessons:
    with step("Learning subwords"):
        subwords = Subwords.learn(_word_counts(words.source), _word_counts(words.target), size)
        corpus = words.in_pieces(subwords)
    rows, held_out = _split(corpus)
    lexicon = Lexicon.count(*corpus.linked_pieces(rows), len(subwords))
    examples = Examples.of(corpus, len(subwords)) if settings.examples else None
    return Lessons(words, subwords, corpus, lexicon, examples, rows, held_out)


def _word_counts(text: NumberedText) -> dict[str, int]:
    return dict(zip(text.words[1:], text.counts()[1:].tolist(), strict=True))


def _new_network(size: int, plan: Plan, settings: NeuralSettings) -> Network:
    # Torch draws first weights from the one generator that all threads share.
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed)
        return Network(size, plan.width, plan.dropout, settings.examples)


def _checked_links(
    source: NumberedText, target: NumberedText, alignment: WordAlignment | None
) -> tuple[Integers, Integers]:
    """The alignment's links and starts, or those of an alignment without links."""
    if len(source) != len(target):
        raise InputError(f"the corpus has {len(source)} source and {len(target)} target sentences: they must pair up")
    lengths = np.column_stack([source.lengths, target.lengths])
    if not lengths.all(axis=1).any():
        raise InputError("the corpus has no pair with words on both sides to train a neural model on")
    if alignment is None:
        return np.zeros((0, 2), dtype=np.int64), np.zeros(len(source) + 1, dtype=np.int64)
    links, starts = alignment.links.astype(np.int64), np.asarray(alignment.starts)
    if len(starts) != len(source) + 1:
        raise InputError(
            f"the alignment covers {len(starts) - 1} pairs and the corpus has {len(source)}: align it again"
        )
    rows = np.repeat(np.arange(len(source)), np.diff(starts))
    outside = rows[(links >= lengths[rows]).any(axis=1)]
    if len(outside):
        raise InputError(f"pair {outside[0] + 1} has a link past the end of a sentence: align it again")
    return links, starts


def _split(corpus: Corpus) -> tuple[Integers, Integers]:
    """Rows to train on and to hold out. The choice ignores the seed, so losses of two runs compare."""
    lengths = np.stack([corpus.source.lengths, corpus.target.lengths])
    usable = np.flatnonzero(((lengths > 0) & (lengths <= LONGEST_TRAINED)).all(axis=0))
    if not len(usable):
        raise InputError(f"every pair is longer than {LONGEST_TRAINED} subwords: give one sentence a line")
    if skipped := lengths.shape[1] - len(usable):
        log.info("The neural model skips %d pairs: empty, or over %d subwords", skipped, LONGEST_TRAINED)
    usable = np.random.default_rng(0).permutation(usable)
    held_out_count = min(_MOST_HELD_OUT, len(usable) // 20)
    if not held_out_count:
        return usable, usable  # below twenty pairs none can be spared
    return usable[held_out_count:], usable[:held_out_count]


def _checkpoint_key(lessons: Lessons, network: Network, settings: NeuralSettings, consistent: bool) -> str:
    """A digest of all that shapes the weights.

    The device and the threads are left out. They change only the rounding, as all random numbers are drawn on the
    CPU, and a long training should be able to move.
    """
    corpus = lessons.corpus
    source, target = corpus.source, corpus.target
    arrays = source.pieces, source.starts, target.pieces, target.starts, corpus.links, lessons.rows, lessons.held_out
    facts = {
        "algorithm": (ALGORITHM_VERSION, torch.__version__),
        "shapes": [(name, tuple(weight.shape)) for name, weight in network.state_dict().items()],
        "settings": replace(settings, device="auto"),
        "consistent": consistent,
        "lengths": [len(array) for array in arrays],
    }
    digest = hashlib.sha256(repr(facts).encode())
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()
