"""Words to pieces and back."""

from hypothesis import given
from hypothesis import strategies as st

from moses_ext.subwords.cutting import JOINER, PieceCutter, joined
from moses_ext.subwords.sentences import CutSentence
from moses_ext.text.constraints import Constrained, Constraints, Given
from moses_ext.text.escaping import escape

COUNTS = {"walking": 9, "talking": 9, "walked": 5, "talked": 5, "lima": 3, "किताबें": 4, "किताब": 4}
CUTTER = PieceCutter.learn(COUNTS, whole={"lima"}, size=8)


def test_a_new_word_is_cut_into_known_pieces_but_names_and_numbers_stay_whole():
    pieces = CUTTER.cut("stalking")
    assert len(pieces) > 1 and all(piece.startswith(JOINER) for piece in pieces[1:])
    assert CUTTER.cut_all(["lima", "1999", "⟨0⟩", "%s"]) == ["lima", "1999", "⟨0⟩", "%s"]


def test_no_piece_starts_with_a_vowel_sign():
    pieces = [piece.removeprefix(JOINER) for piece in CUTTER.cut("बिताकें")]
    assert len(pieces) > 1 and not any(piece[0] in "िाें" for piece in pieces)


@given(st.lists(st.text("walkingted'+&▁é1किताब.", min_size=1, max_size=9).map(escape), max_size=6))
def test_joining_undoes_cutting(tokens):
    words, places = joined(CUTTER.cut_all(tokens))
    assert words == tokens
    assert places == [place for place, token in enumerate(tokens) for _ in CUTTER.cut(token)]


def test_an_ending_joins_neither_a_number_nor_a_given_term():
    pieces = [f"{JOINER}ed", "12", f"{JOINER}ing", "term", f"{JOINER}ing", "walk", f"{JOINER}ing"]
    assert joined(pieces, sealed={"term"})[0] == ["ed", "12", "ing", "term", "ing", "walking"]


def test_a_saved_cutter_cuts_alike(tmp_path):
    CUTTER.save(tmp_path)
    words = ["stalking", "lima", "limas"]
    assert PieceCutter.load(tmp_path).cut_all(words) == CUTTER.cut_all(words)


def test_constraints_move_to_the_pieces_and_an_unknown_name_stays_whole(untuned):
    tokens, written = ("stalked", "walkington", "talking"), ("stalked", "Walkington", "talking")
    constraints = Constraints((Given(2, 3, ("hablando",), 1.0),), walls=(1,), zones=((1, 3),))
    (table,) = untuned.table_maker.tables([Constrained(tokens, constraints, written)])
    sentence = CutSentence.of(table, CUTTER)
    first, end = len(CUTTER.cut("stalked")), len(sentence.pieces)
    assert first > 1 and sentence.pieces[first] == "walkington"
    assert sentence.constraints == Constraints((Given(first + 1, end, ("hablando",), 1.0),), (first,), ((first, end),))
    assert sentence.sealed == {"hablando"}
