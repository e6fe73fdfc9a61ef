"""Pairs that are plainly no translations are dropped, and those that only look odd are kept."""

import logging

import pytest
from toy import toy_rows, write_rows

from moses_ext.training.noise import COPY, WRONG_SCRIPT, textual_faults

ROWS = toy_rows(400, seed=1)
ENGLISH, SPANISH = "the green boat crosses the river", "el barco verde cruza el río"
RUSSIAN = "зелёная лодка пересекает реку"
MISALIGNED = "the green boat crosses the cold lake today now again here", "el empleado rico paga el impuesto alto"


def faults_of(rows):
    return textual_faults(*([row[side].split() for row in rows] for side in (0, 1)))


@pytest.mark.parametrize(
    ("source", "target", "fault"),
    [
        (ENGLISH, ENGLISH, COPY),
        (f"{ENGLISH} .", ENGLISH, COPY),
        (SPANISH, SPANISH, COPY),
        (ENGLISH, RUSSIAN, WRONG_SCRIPT),
        ("绿色 的 船 过 河", SPANISH, WRONG_SCRIPT),
        ("the boat", "the boat", None),
        ("sudo apt install moses now", "sudo apt install moses now", None),
        ("boat [ < river > ] [ < lake > ] [ < oar > ]", "boat [ < river > ] [ < lake > ] [ < oar > ]", None),
        ("russian", "русский", None),
        (f"the {RUSSIAN}", RUSSIAN, None),
        (ENGLISH, f"el {RUSSIAN}", None),
        (ENGLISH, "1 + 2 = 3", None),
    ],
)
def test_a_pair_is_judged_by_the_rest_of_its_corpus(source, target, fault):
    assert faults_of([(source, target), *ROWS]) == ({0: fault} if fault else {})


def test_a_corpus_of_copies_or_in_two_scripts_is_sound():
    assert faults_of([(source, source) for source, *_ in ROWS]) == {}
    assert faults_of([*ROWS, *[(ENGLISH, RUSSIAN)] * 200]) == {}


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    rows = [*ROWS, (ENGLISH, ENGLISH, ""), (ENGLISH, RUSSIAN, ""), (*MISALIGNED, "")]
    return write_rows(tmp_path_factory.mktemp("noisy") / "noisy", rows)


def test_train_says_how_many_pairs_it_drops_and_why(train, noisy, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("moses_ext"), "handlers", [caplog.handler])
    with caplog.at_level(logging.INFO, "moses_ext"):
        model = train({**noisy, "alignment": None}, aligner="fast_align", context=["none"], tokenized=False)
    assert [model.segments[row] for row in range(len(model.index))] == [row[:2] for row in ROWS]
    for fault, line in ((COPY, 401), (WRONG_SCRIPT, 402), ("sides that do not translate each other", 403)):
        place = f"{noisy['src']} and {noisy['tgt']}, line {line}"
        assert f"Skipped 1 of 403 pairs with {fault} (first: {place})" in caplog.text


def test_noise_stays_on_request_and_in_an_aligned_corpus(train, noisy):
    kept = train({**noisy, "alignment": None}, aligner="fast_align", context=["none"], keep_noise=True)
    assert len(kept.index) == len(train(noisy, context=["none"]).index) == 403
