"""Builders of tiny corpora and systems, shared by the tests."""

import io
import math

import numpy as np

from moses_ext.decoders.command import decode
from moses_ext.training.alignment import Alignment
from moses_ext.training.index import CorpusIndex, Extraction
from moses_ext.training.indexing import build_index
from moses_ext.training.numbered_text import NumberedText


def index_of(folder, rows, threads=1, **extraction):
    """An index of (source, target, "0-0 1-1") rows."""
    links = [sorted(tuple(map(int, link.split("-"))) for link in row[2].split()) for row in rows]
    alignment = Alignment(
        np.array([link for row in links for link in row], np.uint8).reshape(-1, 2),
        np.cumsum([0, *map(len, links)]),
    )
    source, target = (NumberedText.of(row[side].split() for row in rows) for side in (0, 1))
    build_index(source, target, alignment, folder, Extraction(**extraction), threads)
    return CorpusIndex(folder)


def probabilities(candidates):
    """{(source, target): (scores, reordering scores)} as a table file would hold them."""
    pairs = (candidates.pair(row) for row in range(len(candidates)))
    return {
        (" ".join(source), " ".join(target)): ([math.exp(s) for s in scores], [math.exp(s) for s in turns])
        for source, target, scores, turns, _ in pairs
    }


def run_decode(flags, text):
    out = io.BytesIO()
    decode([str(flag) for flag in flags], io.BytesIO(text.encode()), out)
    return out.getvalue().decode()


def parse_nbest(text):
    """{id: [(hypothesis, feature values, total, further fields)]}, read without the project's own parser."""
    lists = {}
    for line in text.splitlines():
        number, hypothesis, features, total, *more = (field.strip() for field in line.split("|||"))
        values = [float(word) for word in features.split() if not word.endswith("=")]
        lists.setdefault(int(number), []).append((hypothesis, values, float(total), more))
    return lists
