"""Builders of tiny corpora and systems, shared by the tests."""

import io
import math
import random

import numpy as np

from moses_ext.alignment.links import Alignment
from moses_ext.decoders.command import decode
from moses_ext.index.building import build_index
from moses_ext.index.lookup import CorpusIndex, Extraction
from moses_ext.text.numbered import NumberedText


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


_TOPICS = {
    "orilla": (
        "river:río boat:barco fish:pez duck:pato bridge:puente lake:lago frog:sapo oar:remo",
        "wet:mojado green:verde deep:hondo cold:frío",
        "crosses:cruza follows:sigue splashes:salpica",
    ),
    "banco": (
        "money:dinero loan:préstamo clerk:empleado cheque:talón price:precio tax:impuesto coin:duro rate:tipo",
        "rich:rico cheap:barato high:alto fixed:fijo",
        "pays:paga lends:presta counts:cuenta",
    ),
}


def toy_rows(count, seed):
    """(source, target, links) in a made-up language pair.

    Adjectives change sides. "bank" has a translation for each topic, and stands too far from the words that tell the
    topic for a phrase or the language model to see them.
    """
    chance, rows = random.Random(seed), []
    for _ in range(count):
        bank = chance.choice(list(_TOPICS))
        nouns, adjectives, verbs = ([pair.split(":") for pair in words.split()] for words in _TOPICS[bank])
        groups = []
        for ending in ([chance.choice(verbs)], []):
            noun_phrase = [chance.choice(adjectives)] * (chance.random() < 0.5) + [chance.choice(nouns)]
            groups += [[("the", "el")], noun_phrase, ending]
        if chance.random() < 0.6:
            times = [("today", "hoy"), ("now", "ahora"), ("again", "otra"), ("here", "aquí"), ("late", "tarde")]
            groups += [[pair] for pair in (*chance.sample(times, 4), ("near", "cerca"), ("bank", bank))]
        source, target, links = [], [], []
        for group in groups:
            links += [f"{len(source) + i}-{len(source) + len(group) - 1 - i}" for i in range(len(group))]
            source += [word for word, _ in group]
            target += [word for _, word in reversed(group)]
        rows.append((" ".join(source), " ".join(target), " ".join(links)))
    return rows


def write_rows(stem, rows):
    """Write STEM.en, .es and .align, and name them as `train` and `add` do."""
    files = {}
    for name, suffix, lines in zip(
        ("src", "tgt", "alignment"), (".en", ".es", ".align"), zip(*rows, strict=True), strict=False
    ):
        files[name] = stem.with_suffix(suffix)
        files[name].write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return files
