"""The first stage of tuning a model with subwords: that system is built, and gets search weights of its own."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from itertools import chain
from pathlib import Path

import tuning
from moses_ext.decoders.base import DecoderOptions
from moses_ext.model.draft import Draft
from moses_ext.model.opening import Model
from moses_ext.subwords.roles import CUTTER
from moses_ext.text.constraints import Sentence
from moses_ext.training.dev_sets import DevSet
from moses_ext.training.subword_parts import add_subword_parts
from moses_ext.training.tuning_keys import checkpoint_key
from moses_ext.translation.engine import Engine
from moses_ext.translation.remote import map_blocks
from moses_ext.translation.subword_source import SUBWORD_NBEST
from moses_ext.util.parallel import blocks
from moses_ext.util.progress import log, track
from tuning import NbestList, Search, TuningSettings

_WEIGHTS_FILE = "weights.json"


def tune_subword_system(draft: Draft, dev: DevSet, settings: TuningSettings, options: DecoderOptions) -> None:
    """After this, an engine of the draft has the system as a source of candidates."""
    if CUTTER not in draft.manifest.parts:
        add_subword_parts(draft, dev.first_references(), options.threads)
    engine = Engine(Model.at(draft.folder, draft.manifest), options, tuning=True)
    key = checkpoint_key(engine, dev)
    own_settings = TuningSettings(
        scorer="mert" if settings.scorer == "mert" else "linear",
        iterations=settings.iterations,
        nbest=SUBWORD_NBEST,
        seed=settings.seed,
        metric=settings.metric,
        max_length_ratio=settings.max_length_ratio,
    )

    def decode(search: Search) -> list[NbestList]:
        work = partial(_decode_block, search=search)
        lists = chain.from_iterable(map_blocks(engine, work, blocks(dev.sentences, engine.block_size)))
        return list(track(lists, "Decoding subwords", len(dev.sentences)))

    @_without_warnings()
    def find_weights(folder: Path) -> None:
        log.info("Tuning the subword system alone.")
        result = tuning.tune(
            decode,
            dev.references,
            engine.subword_system.initial_weights,
            own_settings,
            held_out=dev.held_out,
            folder=draft.work / "subword-tuning",
            key=key,
            track=track,
        )
        (folder / _WEIGHTS_FILE).write_text(json.dumps(result.weights))

    inputs = key, dev.references, dev.held_out, asdict(own_settings)
    found = draft.intermediate("subword-weights", inputs, find_weights)
    draft.update(subword_weights=json.loads((found / _WEIGHTS_FILE).read_bytes()))
    log.info("Tuning the word system, and a scorer for the entries of both.")


@contextmanager
def _without_warnings() -> Iterator[None]:
    """They would be about the length of an output that nobody gets."""

    def is_progress(record: logging.LogRecord) -> bool:
        return record.levelno < logging.WARNING

    logger = logging.getLogger("tuning")
    logger.addFilter(is_progress)
    try:
        yield
    finally:
        logger.removeFilter(is_progress)


def _decode_block(engine: Engine, sentences: Sequence[Sentence], search: Search) -> list[NbestList]:
    lists = engine.subword_system.decode(engine.tables(sentences), search, SUBWORD_NBEST)
    return [joined.nbest for joined in lists]
