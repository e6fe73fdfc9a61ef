from dataclasses import replace

import numpy as np
import pytest

from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.constraints import Constraints, Given
from moses_ext.text.learned.conservation import NumberWords
from moses_ext.translation.binding import Binding
from moses_ext.translation.sources import CandidateList
from moses_ext.unknown.proposing import Guess
from tuning import NbestList

WORDS = frozenset("el sapo salta tres veces ( )".split())


def allows(source, decoded, find, constraints=None, links=(), copies_any_word=False, counts_marks=False):
    table = SentenceTable(source.split(), constraints=constraints or Constraints())
    candidates = CandidateList(table, NbestList([decoded], np.zeros((1, 0)), [0], ()))
    binding = Binding(NumberWords(target={"tres": "3"}), WORDS, copies_any_word, counts_marks)
    return binding.check_for(candidates)(find.split(), lambda: list(links))


@pytest.mark.parametrize(
    ("find", "expected"),
    [
        ("⟨%0⟩ salta 3 veces", True),
        ("tres veces salta ⟨%0⟩", True),
        ("⟨%0⟩ salta", False),
        ("salta 3 veces", False),
        ("⟨%0⟩ ⟨%0⟩ salta 3 veces", False),
        ("⟨%0⟩ salta 4 veces", False),
    ],
)
def test_numbers_and_literals_are_neither_lost_nor_invented(find, expected):
    assert allows("⟨%0⟩ jumps 3 times", "⟨%0⟩ salta tres veces", find) is expected


def test_tokenised_text_may_write_a_number_as_the_decoder_does():
    assert allows("２ frogs", "2.0 sapo", "el 2.0 sapo", copies_any_word=True)
    assert not allows("２ frogs", "2.0 sapo", "el 20 sapo", copies_any_word=True)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("sapito", True),
        ("sapo-toro", True),
        ("蛙", False),
        ("sap蛙", False),
        ("&amp", False),
        ("sa|po", False),
        ("\ufffd", False),
    ],
)
def test_a_new_word_is_made_of_the_targets_letters(word, expected):
    assert allows("蛙", "el sapo", f"el {word}") is expected


def test_each_given_span_needs_one_of_its_translations_but_a_guess_does_not():
    given = [Given(start, start + 1, tokens) for start in (0, 2) for tokens in [("rana", "toro"), ("sapo",)]]
    constraints = Constraints((*given, Guess(1, 2, ("hop",))))
    assert allows("frog hops frog", "sapo hop sapo", "rana toro salta sapo", constraints)
    assert not allows("frog hops frog", "sapo hop sapo", "rana salta sapo", constraints)


@pytest.mark.parametrize(
    ("order", "expected"),
    [((0, 1, 2, 3, 4), True), ((1, 3, 2, 4, 0), True), ((1, 2, 0, 3, 4), False), ((0, 2, 1, 3, 4), False)],
)
def test_a_zone_stays_together_and_its_walls_hold_only_inside(order, expected):
    words = "salta ( el sapo )".split()
    find, links = " ".join(words[given] for given in order), [(given, at) for at, given in enumerate(order)]
    constraints = Constraints(walls=(2, 4), zones=((1, 5),))
    assert allows("jumps ( the frog )", " ".join(words), find, constraints, links) is expected


BRACKETS = Constraints(walls=(2, 3), zones=((1, 4),), marked=((1, 4),))
ASTRAY = [(0, 2), (1, 1), (2, 0), (3, 3)]


@pytest.mark.parametrize(
    ("decoded", "find", "is_allowed"),
    [
        ("sapo ( salta )", "sapo ( salta )", True),
        ("sapo ( salta )", "( el ) sapo ( salta )", True),
        ("sapo ( salta )", "el sapo salta tres", False),
        ("sapo ( salta )", "sapo ( salta ) )", False),
        ("sapo salta", "el sapo salta tres", True),
        ("sapo &quot; salta &quot;", "el &quot; sapo &quot;", True),
    ],
)
def test_quotes_and_brackets_are_counted_whatever_the_links(decoded, find, is_allowed):
    assert allows("toad （ jumps ）", decoded, find, BRACKETS, ASTRAY, counts_marks=True) == is_allowed


def test_links_still_decide_for_an_earlier_tuning_and_for_a_users_zone():
    texts = "toad （ jumps ）", "sapo ( salta )", "sapo ( salta )"
    assert not allows(*texts, BRACKETS, ASTRAY)
    assert not allows(*texts, replace(BRACKETS, marked=()), ASTRAY, counts_marks=True)
    assert not allows(*texts, replace(BRACKETS, zones=((1, 4), (2, 4)), walls=(1, 2, 3)), ASTRAY, counts_marks=True)
