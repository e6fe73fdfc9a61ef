"""Where the scorer may not overrule the decoder, and the confidence in what it chooses."""

from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from toy import index_of

import moses_ext
from moses_ext import DecoderOptions
from moses_ext.tables.sentence import SentenceTable
from moses_ext.translation.choice import Choice
from moses_ext.translation.confidence import BIAS, fit_confidence
from moses_ext.translation.engine import Engine
from moses_ext.translation.guard import Guard, fewest_words_judged
from moses_ext.translation.source_names import MEMORY_NAMES
from moses_ext.translation.sources import CandidateList
from tuning import NbestList, Search, TuningSettings


class Contrary:
    """A scorer that wants the first entry that `is_wanted`."""

    def __init__(self, is_wanted):
        self.is_wanted = is_wanted

    def decide(self, nbest, mbr):
        scores = np.array([self.is_wanted(text) for text in nbest.hypotheses], float)
        return int(scores.argmax()), scores


@pytest.fixture(scope="module")
def choose(software):
    engine = Engine(software, DecoderOptions())
    search = Search(engine.system.ini.column_weights())

    def choose(sentence, is_wanted, guard):
        (candidates,) = engine.decode(engine.tables([tuple(sentence.split())]), search, 200)
        return " ".join(Choice(search, 200, (), Contrary(is_wanted), False).select(candidates, guard).tokens())

    return choose


def test_the_dev_set_says_how_short_a_sentence_may_be():
    assert fewest_words_judged([["a"]] * 9) == 2
    assert fewest_words_judged([["a", "b", "c", "."]] * 9) == 3
    assert fewest_words_judged([list("abcdefghij")] * 9) == 4


def test_on_a_shorter_sentence_the_decoder_decides(choose, software):
    def is_reversed(text):
        return text == "öffnen datei"

    assert choose("open file", is_reversed, Guard(2, software.index)) == "öffnen datei"
    assert choose("open file", is_reversed, Guard(3, software.index)) == "datei öffnen"


def test_a_label_does_not_lose_a_words_usual_translation(tmp_path):
    rows = [("was rejected", "wurde abgelehnt", "0-0 1-1"), ("was approved", "wurde freigegeben", "0-0 1-1")]
    nbest = NbestList(["wurde abgelehnt", "wurde freigegeben", "abgelehnt wurde"], np.zeros((3, 0)), [0, -1, -2], ())
    candidates = CandidateList(SentenceTable(["was", "rejected"]), nbest, SimpleNamespace(nbest=nbest))
    guard = Guard(2, index_of(tmp_path, rows))
    assert [guard.refuses(candidates, entry) for entry in range(3)] == [False, True, False]


def test_tuning_sets_the_guard_and_the_confidence(tuned_software):
    tuned = tuned_software.manifest.tuned
    assert tuned.fewest_words == 2 and {BIAS, "unknown", "match rate"} <= set(tuned.confidence)


def test_the_confidence_is_fitted_with_the_memory_even_if_dev_has_too_few_matches_to_weigh_it(own_software, tmp_path):
    pairs = [(f"Keep 1.5 GB for {days} days", f"{days} Tage lang 1,5 GB aufheben") for days in range(31, 51)]
    for side, name in enumerate(("dev.en", "dev.de")):
        (tmp_path / name).write_text("".join(f"{pair[side]}\n" for pair in pairs), encoding="utf-8")
    with patch("moses_ext.training.tuner.confidence_weights", return_value={}) as fit:
        moses_ext.tune(own_software.folder, tmp_path / "dev.en", tmp_path / "dev.de", TuningSettings(iterations=1))
    engine, _ = fit.call_args.args
    assert engine.options.memory and MEMORY_NAMES[0] not in engine.model.manifest.tuned.features


def test_the_confidence_follows_what_predicts_quality():
    random = np.random.default_rng(1)
    signs = [{"unknown": share, "noise": random.random()} for share in random.random(2000)]
    weights = fit_confidence(signs, [0.9 - 0.6 * own["unknown"] for own in signs])
    assert weights == pytest.approx({BIAS: 0.9, "unknown": -0.6, "noise": 0}, abs=0.03)
