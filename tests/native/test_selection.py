"""Sums over the words of a sentence's pairs, and selections of them, against plain Python."""

import random
from dataclasses import replace

import numpy as np
import pytest
from toy import toy_rows

from moses_ext import DecoderOptions
from moses_ext.native import _core
from moses_ext.translation.engine import Engine
from sentctx import Origins
from tuning import Search

KINDS = ["phrase", "hierarchical"]
SENTENCE = tuple(f"{toy_rows(1, seed=1)[0][0]} odd the wet boat crosses the lake".split())


def all_pairs(pairs):
    return [pairs.pair(row) for row in range(len(pairs))]


def random_weights(words):
    """So large that their sums wrap."""
    chance = random.Random(1)
    return {word: chance.randrange(-(2**63), 2**63) for word in words}


def wrapped_sum(symbols, weights):
    total = sum(weights[symbol] for symbol in symbols if symbol not in ("[X1]", "[X2]"))
    return (total + 2**63) % 2**64 - 2**63


def two_of_three(pairs):
    return np.flatnonzero(np.arange(len(pairs)) % 3 != 1)


def occurrences_by_pair(arrays):
    occurrences = Origins(*arrays)
    return [part.tolist() for part in np.split(occurrences.sentences, occurrences.pair_starts[1:-1])]


@pytest.fixture(params=KINDS)
def model(request, models):
    return models[request.param]


@pytest.fixture
def pairs(model):
    """With context scores, and with both stored and looked-up sources."""
    pairs = model.table_maker.tables([SENTENCE])[0].pairs
    stored = len(np.load(next(model.folder.rglob("frequent/source_hashes.npy"))))
    sources = {tuple(source) for source, *_ in all_pairs(pairs)}
    assert stored > 0
    assert any(len(source) >= 5 for source in sources)  # too rare to be stored
    return pairs


def test_sums_are_those_of_each_pairs_words(model, pairs):
    by_source, by_target = random_weights(SENTENCE), random_weights(model.index.target.words)
    source_weights = np.array([by_source[token] for token in SENTENCE])
    target_weights = np.array(list(by_target.values()))
    for some in (pairs, pairs.select(two_of_three(pairs))):
        listed = all_pairs(some)
        assert some.source_sums(source_weights).tolist() == [wrapped_sum(pair[0], by_source) for pair in listed]
        assert some.target_sums(target_weights).tolist() == [wrapped_sum(pair[1], by_target) for pair in listed]


def test_a_selection_has_all_that_its_rows_had(model, pairs):
    hierarchical = model.index.extraction.hierarchical
    for _ in ("of the whole", "of a selection"):
        rows = two_of_three(pairs)
        selected = pairs.select(rows)
        assert all_pairs(selected) == [pairs.pair(row) for row in rows]
        assert selected.rule_types().tolist() == pairs.rule_types()[rows].tolist()
        lines = pairs.format(hierarchical, True).splitlines()
        assert selected.format(hierarchical, True).splitlines() == [lines[row] for row in rows]
        occurrences = occurrences_by_pair(pairs.occurrences())
        assert occurrences_by_pair(selected.occurrences()) == [occurrences[row] for row in rows]
        if not hierarchical:
            lines = _core.ReorderingWriter().format(pairs).splitlines()
            assert _core.ReorderingWriter().format(selected).splitlines() == [lines[row] for row in rows]
        pairs = selected


def test_pairs_are_found_by_their_words(pairs):
    selected = pairs.select(two_of_three(pairs))
    rows = {(*pair[0], "|||", *pair[1]): row for row, pair in enumerate(all_pairs(selected))}
    for source, target, *_ in all_pairs(pairs):
        assert selected.find(source, target) == rows.get((*source, "|||", *target), -1)
    words = ["el", "barco", "mojado", "cruza"]
    within = [row for row, pair in enumerate(all_pairs(selected)) if set(pair[1]) <= {*words, "[X1]", "[X2]"}]
    assert selected.rows_within(words).tolist() == within != []


def test_wrong_arguments_are_refused(pairs):
    for method in (pairs.source_sums, pairs.target_sums):
        with pytest.raises(ValueError, match="one weight for each"):
            method(np.zeros(2, np.int64))
    with pytest.raises(ValueError, match="sorted"):
        pairs.select(np.array([1, 0]))
    for row in (-1, len(pairs)):
        with pytest.raises(IndexError):
            pairs.select(np.array([row]))


@pytest.mark.parametrize("decoder", ["embedded", "moses"])
def test_a_word_whose_pairs_are_removed_is_copied(model, moses, decoder):
    cases = [
        ("the boat", lambda source: "boat" not in source, "el boat"),
        ("the boat", lambda source: source != ["boat"], "el barco"),
        ("the boat", lambda source: source == ["the", "boat"], "el barco"),
        # The two pairs overlap, so they cannot cover the sentence.
        ("boat crosses the", lambda source: source in (["boat", "crosses"], ["crosses", "the"]), None),
        ("boat", lambda _: False, "boat"),
    ]
    engine = Engine(model, DecoderOptions(decoder, moses=moses, threads=1))
    tables = []
    for sentence, keeps, _ in cases:
        (table,) = engine.tables([tuple(sentence.split())])
        rows = np.flatnonzero([keeps(pair[0]) for pair in all_pairs(table.pairs)])
        tables.append(replace(table, pairs=table.pairs.select(rows)))
    lists = engine.decode(tables, Search(engine.system.ini.column_weights()), 1)
    for (_, _, expected), candidates in zip(cases, lists, strict=True):
        allowed = [expected] if expected else ["barco cruza the", "boat cruza el"]
        assert candidates.nbest.hypotheses[0] in allowed
