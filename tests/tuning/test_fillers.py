"""The filler of these lists has letters of every reference, so chrF is higher with it."""

import numpy as np
import pytest

from tuning import NbestList, Scorer, TuningSettings, fit

FILLER = "and then"


def padded_list(number):
    texts = [f"line{number} goes {FILLER}", f"line{number} goes", f"line{number} went"]
    return NbestList(texts, np.eye(3, 1), [0, -1, -2], ("LM0",))


def agreed_list(number):
    """All entries but one have the filler."""
    texts = [f"line{number} {word} {FILLER}" for word in ("goes", "went", "runs", "ran")] + [f"line{number}"]
    return NbestList(texts, np.eye(5, 1), -np.arange(5), ("LM0",))


def fitted(padded_ending, **settings):
    lists = [*map(padded_list, range(36)), *map(agreed_list, range(36, 40))]
    references = [[f"line{number} goes {padded_ending if number < 36 else FILLER}"] for number in range(40)]
    return fit([lists], references, TuningSettings(**{"metric": "chrf", **settings}))


def chosen(scorer, nbest):
    return nbest.hypotheses[scorer.choose(nbest)]


@pytest.mark.parametrize("mbr", [False, True])
def test_a_filler_is_written_only_where_the_list_agrees_on_it(mbr, tmp_path):
    fitted("strandthenon", mbr=mbr).save(tmp_path / "scorer")
    scorer = Scorer.load(tmp_path / "scorer")
    assert scorer.score(padded_list(99)).argmax() == 0
    assert FILLER not in chosen(scorer, padded_list(99))
    assert FILLER in chosen(scorer, agreed_list(99))


def test_a_list_of_nothing_but_fillers_still_has_a_choice():
    assert FILLER in chosen(fitted("strandthenon"), padded_list(99).take([0]))


def test_what_the_references_have_as_often_is_no_filler():
    assert FILLER in chosen(fitted(FILLER), padded_list(99))


def test_bleu_holds_nothing_back():
    assert fitted("strandthenon", metric="bleu").fillers is None


def test_another_sources_entry_is_not_forced_on_the_choice():
    fillers = fitted("strandthenon").fillers
    others = NbestList([f"junk{number}" for number in range(3)], np.zeros((3, 1)), np.zeros(3), ("Other",))
    joined = padded_list(99).take([0]).joined(others)
    assert np.isfinite(fillers.held_back(joined, np.zeros(4))).all()
