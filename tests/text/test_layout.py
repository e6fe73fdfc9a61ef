import pytest
from hypothesis import given
from hypothesis import strategies as st

from moses_ext.text.layout import Layout


@given(st.text("ab .\n\r\t-", max_size=40))
def test_the_white_space_at_the_ends_and_every_word_stay(text):
    layout = Layout(text)
    filled = layout.filled(layout.pieces)
    assert filled.split() == text.split()
    assert (filled[:1].isspace(), filled[-1:] == "\n") == (text[:1].isspace(), text[-1:] == "\n")


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Name\nSize\n", ["Name", "Size"]),
        ("One sentence that is\nwrapped here.\nAnother.", ["One sentence that is wrapped here.", "Another."]),
        ("Usage:\n  -v    say more\n  -q    say less", ["Usage:", "-v", "say more", "-q", "say less"]),
        ("first\n\nsecond", ["first", "second"]),
        (" \n", []),
    ],
)
def test_lines_and_columns_are_pieces_unless_a_sentence_goes_on(text, pieces):
    assert Layout(text).pieces == pieces


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        ("eins zwei drei vier", "\n  eins zwei\n  drei vier\n"),
        ('eins <a href="x y">zwei</a>', '\n  eins\n  <a href="x y">zwei</a>\n'),
        ("これは、長い文章になります", "\n  これは、\n  長い文章になります\n"),
        ("eins", "\n  eins\n"),
    ],
)
def test_a_translation_is_wrapped_as_its_source_was(translation, expected):
    assert Layout("\n  one two\n  three four\n").filled([translation]) == expected
