"""Fits a tuned model's confidence to how well it translates the dev set."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from math import ceil

from sacrebleu.metrics import CHRF

from moses_ext.text.constraints import Sentence
from moses_ext.text.escaping import unescape
from moses_ext.training.dev_sets import DevSet
from moses_ext.translation.choice import Choice, make_choice, select_best
from moses_ext.translation.confidence import fit_confidence
from moses_ext.translation.engine import Engine
from moses_ext.translation.remote import map_blocks
from moses_ext.translation.signs import signs_of
from moses_ext.util.parallel import blocks
from moses_ext.util.progress import track

_MOST_SENTENCES = 1000


def confidence_weights(engine: Engine, dev: DevSet) -> dict[str, float]:
    step = ceil(len(dev.sentences) / _MOST_SENTENCES)
    sentences, references = dev.sentences[::step], dev.references[::step]
    work = partial(_judge_block, choice=make_choice(engine))
    judged = chain.from_iterable(map_blocks(engine, work, blocks(sentences, engine.block_size)))
    texts, signs = zip(*track(judged, "Fitting the confidence", len(sentences)), strict=True)
    chrf = CHRF()
    qualities = [
        chrf.sentence_score(unescape(text), list(map(unescape, own))).score / 100
        for text, own in zip(texts, references, strict=True)
    ]
    return fit_confidence(signs, qualities)


def _judge_block(engine: Engine, sentences: Sequence[Sentence], choice: Choice) -> list[tuple[str, dict[str, float]]]:
    selections = select_best(engine, engine.tables(sentences), choice)
    return [(" ".join(selection.tokens()), signs_of(engine.model, selection)) for selection in selections]
