import numpy as np
import pytest
from program import output, refusal, run

import moses_ext


def test_a_training_sentence_is_nearest_to_itself_and_then_to_its_topic(model, rows):
    number, sentence = next((n, row[0]) for n, row in enumerate(rows, 1) if row[1].endswith("orilla"))
    (pairs,) = moses_ext.similar(model, sentence, 3)
    assert (pairs[0].number, pairs[0].source, pairs[0].cosine) == (number, sentence, pytest.approx(1, abs=1e-3))
    assert pairs[0].cosine >= pairs[1].cosine >= pairs[2].cosine
    assert not any("banco" in pair.target for pair in pairs)


def test_lines_keep_their_numbers_where_some_have_no_neighbours(model, rows, tmp_path):
    text = "\ufeffduck\r\n\nzebra\ntax"
    done = run("similar", model, "--top", 2, stdin=text)
    table = [line.split("\t") for line in done.out.splitlines()]
    assert [row[0] for row in table] == ["1", "1", "4", "4"]
    for (_, _, number, source, target, *_), word in zip(table, ["duck", "duck", "tax", "tax"], strict=True):
        assert (source, target) == rows[int(number) - 1][:2] and word in source
    assert "2 line(s) have no word that the encoder knows (first: line 2)" in done.err
    (tmp_path / "input").write_bytes(text.encode())
    assert output("similar", model, "--top", 2, "--input", tmp_path / "input") == done.out
    assert done.out.startswith(output("similar", model, "duck", "--top", 2))


@pytest.mark.parametrize("context", ["tfidf", " LSI"])
def test_the_matrix_holds_the_listed_cosines_over_several_blocks(model, rows, tmp_path, context):
    lines = ["duck", "", "rich clerk"] * 30
    output("similar", model, "--context", context, "--matrix", tmp_path / "m.npy", stdin="\n".join(lines))
    matrix = np.load(tmp_path / "m.npy")
    assert (matrix.shape, matrix.dtype) == ((90, len(rows)), np.float32)
    assert (matrix == np.tile(matrix[:3], (30, 1))).all() and not matrix[1].any()
    (pairs,) = moses_ext.similar(model, "rich clerk", len(rows), context=context)
    assert {pair.number - 1: pair.cosine for pair in pairs} == dict(enumerate(matrix[2].tolist()))
    assert (tmp_path / "m.npy.columns.tsv").read_bytes().decode() == "".join(f"{a}\t{b}\n" for a, b, _ in rows)


def test_refusals(model, build, tmp_path):
    (text := tmp_path / "text").write_text("duck\n")
    assert "It has tfidf, lsi" in refusal("similar", model, "duck", "--context", "dae")
    assert "has no sentence vectors" in refusal("similar", build(context=[]), "duck")
    assert "either a sentence or --input" in refusal("similar", model, "duck", "--input", text)
    assert "one of the inputs" in refusal("similar", model, "--input", text, "--matrix", text)
    assert "no sentences in standard input" in refusal("similar", model, "--matrix", tmp_path / "m.npy")
    assert [path.name for path in tmp_path.iterdir()] == ["text"]
