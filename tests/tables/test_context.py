"""The source-context scores, as a trained model's tables hold them."""

import math

import brute_force
import numpy as np
import pytest
from toy import probabilities, write_rows

import moses_ext

BOOKS = [
    ("we could not book the room in time", "no pudimos reservar la sala a tiempo", "0-1 1-1 2-0 3-2 4-3 5-4 6-5 7-6"),
    ("please book the table", "favor reservar la mesa", "0-0 1-1 2-2 3-3"),
    ("they book the flight", "ellos reservar el vuelo", "0-0 1-1 2-2 3-3"),
    ("i want to write the book in time", "yo quiero escribir el libro a tiempo", "0-0 1-1 3-2 4-3 5-4 6-5 7-6"),
    ("she is reading the old book", "ella está leyendo el libro viejo", "0-0 1-1 2-2 3-3 4-5 5-4"),
    ("i am here", "yo estoy aquí", "0-0 1-1 2-2"),
    ("a nice day", "un buen día", "0-0 1-1 2-2"),
]


@pytest.mark.parametrize(("kind", "plain"), [("lsi", False), ("lsi", True), ("tfidf", False)])
def test_figure_1_book_is_a_noun_when_it_is_read(train, tmp_path, kind, plain):
    model = train(write_rows(tmp_path / "books", BOOKS), context=[kind], plain_context=plain)
    reading, booking = model.table_maker.tables(["i am reading a nice book".split(), "we book a flight".split()])
    for table, fitting, other in ((reading, "libro", "reservar"), (booking, "reservar", "libro")):
        scores = {target: own for (source, target), (own, _) in probabilities(table.pairs).items() if source == "book"}
        assert scores["reservar"][2] > scores["libro"][2]
        assert scores[fitting][4] > scores[other][4]
        assert scores[fitting][5] > scores[other][5]


def cosines(space, sentences, training):
    """From the encoder's unrounded vectors."""

    def units(texts):
        vectors = space.encoder.encode([text.split() for text in texts])
        if space.kind == "tfidf":
            vectors = vectors.to_scipy(len(space.encoder.vocabulary)).toarray()
        return vectors / np.linalg.norm(vectors.astype(float), axis=1, keepdims=True).clip(1e-30)

    return units(sentences) @ units(training).T


def test_every_score_equals_the_papers_seven_steps(train, data, tmp_path):
    rows, inputs = data.rows[:80], [*data.sources[:6], data.rows[0][0], "the new boat", "nothing known"]
    model = train(write_rows(tmp_path / "train", rows), context=["lsi", "dae", "tfidf"], device="cpu")
    matrices = [cosines(space, inputs, [row[0] for row in rows]) for space in model.spaces]  # steps 1 and 2
    extracted, standard = brute_force.occurrences(rows), brute_force.phrase_table(rows)
    for number, table in enumerate(model.table_maker.tables([line.split() for line in inputs])):
        usable = {  # step 3
            pair: [sentence for sentence, *_ in own]
            for pair, own in extracted.items()
            if f" {pair[0]} " in f" {inputs[number]} "
        }
        found = probabilities(table.pairs)
        assert found.keys() == usable.keys()
        for pair, sentences in usable.items():
            rivals = [sentence for other, own in usable.items() if other[0] == pair[0] for sentence in own]
            scores, turns = found[pair]
            for space, matrix, largest, weighted in zip(
                model.spaces, matrices, scores[4::2], scores[5::2], strict=True
            ):
                assert math.log(largest) == pytest.approx(matrix[number, sentences].max(), abs=1e-3)  # steps 4 and 5
                weights = np.exp(space.sharpness * matrix[number])
                assert weighted == pytest.approx(weights[sentences].sum() / weights[rivals].sum(), rel=1e-2)
            assert scores[:4] + turns == pytest.approx(standard[pair][0] + standard[pair][1], rel=1e-4)  # step 6


def test_rules_are_scored_by_their_own_sentences_and_counts(train, tmp_path):
    rows = [("k l m", "M K L", "0-1 1-2 2-0"), ("p q m", "P Q M", "0-0 1-1 2-2")]
    model = train(write_rows(tmp_path / "train", rows), context=["tfidf"], hierarchical=True)
    ((near, far),) = cosines(model.spaces[0], ["k q l m"], [row[0] for row in rows])
    rules = probabilities(model.table_maker.tables(["k q l m".split()])[0].pairs)
    swapped, straight = np.exp(model.spaces[0].sharpness * np.array([near, far])) * [1 / 2, 1 / 3]
    counts_by_type = [1, math.e, 1]
    expected = [math.exp(far), straight / (swapped + straight), *counts_by_type]
    assert near > far
    assert rules["[X1] m", "[X1] M"][0][4:] == pytest.approx(expected, rel=1e-2)
    assert rules["m", "M"][0][4:] == pytest.approx([math.exp(near), 1, math.e, 1, 1], rel=1e-3)


def test_context_tells_apart_what_phrases_cannot(train, tune, data, translations):
    def senses_right(lines):
        pairs = [(line, right) for line, right in zip(lines, data.references, strict=True) if "cerca" in right]
        return sum(right.split()[-1] in line.split() for line, right in pairs) / len(pairs)

    assert senses_right(translations) > 0.95
    assert senses_right(moses_ext.translate(tune(train(context=["none"])), data.sources)) < 0.8
