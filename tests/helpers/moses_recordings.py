"""A real Moses's n-best lists for the toy corpus, stored so that the embedded decoder is held to them everywhere.

Record them anew when the toy corpus or a table's scores change on purpose:

    MOSES_BIN=~/mosesdecoder/bin python tests/helpers/moses_recordings.py
"""

import os
import tempfile
from pathlib import Path

from toy import toy_rows, write_rows

import moses_ext
from moses_ext import DecoderOptions
from moses_ext.translation.engine import Engine, decode_block
from tuning import Search, format_nbest

RECORDINGS = Path(__file__).resolve().parents[1] / "decoders" / "recorded"
SYSTEMS = ["phrase", "hierarchical", "attached-phrase", "attached-hierarchical"]
SENTENCES = [
    "the wet boat crosses the lake",
    "the clerk pays the high tax now here near bank",
    "the frog follows the cold duck today near bank",
    "the cheap river so lends 42 coin",
    "boat",
]
# Unaligned words, second translations, and a rule whose gaps change places.
IRREGULAR_ROWS = [
    ("so the boat", "el barco ya", "1-0 2-1"),
    ("the lake crosses the boat", "el bote cruza la laguna", "0-3 1-4 2-2 3-0 4-1"),
    ("the cold clerk pays", "paga el cajero frío", "0-1 1-3 2-2 3-0"),
    ("the river follows the frog", "la rana sigue el río", "0-3 1-4 2-2 3-0 4-1"),
]
ENTRIES = 8
# Neither decoder should prune, since they do it differently.
WIDE = ("-cube-pruning-pop-limit", "5000", "-stack", "5000", "-n-best-factor", "2000")


def build(folder):
    """The models by name. The attached ones know a part of their system's corpus, so some pairs get the fill values."""
    rows = [*toy_rows(80, seed=1), *IRREGULAR_ROWS]
    corpus, part = write_rows(folder / "corpus", rows), write_rows(folder / "part", rows[:30])
    common = {"src_lang": "en", "tgt_lang": "es", "threads": 1}
    models = {}
    for kind, changes in {"phrase": {}, "hierarchical": {"hierarchical": True, "empty_targets": True}}.items():
        settings = moses_ext.TrainingSettings(tokenized=True, context=["tfidf"], **changes)
        models[kind] = moses_ext.train(folder / kind, **corpus, settings=settings, **common)
        ini = moses_ext.export(models[kind], folder / f"exported-{kind}", threads=1)
        settings = moses_ext.TrainingSettings(tokenized=True, context=["tfidf"])
        name = f"attached-{kind}"
        models[name] = moses_ext.attach(folder / name, moses_ini=ini, **part, settings=settings, **common)
    return models


def nbest_text(models, system, entries, **options):
    """The lists of SENTENCES in Moses's format, from the decoder that `options` name."""
    flags = WIDE
    if system.startswith("attached"):
        flags += ("-weight-overwrite", "Context0= 0.5 0.02")
    engine = Engine(models[system], DecoderOptions(flags=flags, **{"threads": 1, **options}))
    sentences = [tuple(sentence.split()) for sentence in SENTENCES]
    lists = decode_block(engine, sentences, Search(engine.system.ini.column_weights()), entries)
    return "".join(format_nbest(number, nbest) for number, nbest in enumerate(lists))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        built = build(Path(name))
        for system in SYSTEMS:
            text = nbest_text(built, system, ENTRIES, decoder="moses", moses=Path(os.environ["MOSES_BIN"]))
            (RECORDINGS / f"{system}.nbest").write_text(text, encoding="utf-8")
