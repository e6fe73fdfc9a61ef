import logging

import pytest

from moses_ext.text.cleaning import clean


def keeps(source, target):
    return clean([source], [target], str)[0]


@pytest.mark.parametrize(
    ("lengths", "kept"),
    [((1, 1), True), ((0, 1), False), ((80, 80), True), ((81, 80), False), ((2, 18), True), ((2, 19), False)],
)
def test_lengths(lengths, kept):
    first, second = (["w"] * length for length in lengths)
    assert keeps(first, second) == keeps(second, first) == kept


def test_word_length():
    assert keeps(["a"], ["b" * 1000])
    assert not keeps(["a"], ["b" * 1001])


def test_an_empty_side_is_skipped_and_counted(caplog):
    with caplog.at_level(logging.INFO, "moses_ext"):
        kept = clean([["a"], [], ["c"]], [["x"], ["ja"], ["z"]], "row {}".format)
    assert kept.tolist() == [True, False, True]
    assert "Skipped 1 of 3 pairs with an empty side (first: row 1)" in caplog.text
