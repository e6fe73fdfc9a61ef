"""The toy corpus's n-best lists, with every feature, against those that a real Moses printed."""

import gc
import re
import tempfile

import pytest
from moses_recordings import ENTRIES, RECORDINGS, SENTENCES, SYSTEMS, nbest_text
from toy import parse_nbest


def assert_as_recorded(text, system):
    """Entries that tie may come in any order, so `text` should list more of them than the recording does."""
    recording = (RECORDINGS / f"{system}.nbest").read_text(encoding="utf-8")
    assert re.findall(r"\w+=", text.splitlines()[0]) == re.findall(r"\w+=", recording.splitlines()[0])
    lists, recorded = parse_nbest(text), parse_nbest(recording)
    assert len(lists) == len(recorded) == len(SENTENCES)
    for number, entries in recorded.items():
        totals = [entry[2] for entry in lists[number]]
        assert totals[: len(entries)] == pytest.approx([entry[2] for entry in entries], abs=2e-3)
        features = {hypothesis: values for hypothesis, values, *_ in lists[number]}
        for hypothesis, values, *_ in entries:
            assert features[hypothesis] == pytest.approx(values, abs=2e-3), hypothesis


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_embedded_decoder_gives_the_lists_that_moses_gave(toy_systems, system):
    assert_as_recorded(nbest_text(toy_systems, system, 3 * ENTRIES), system)


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_files_staged_for_moses_give_those_lists_too(toy_systems, system, moses, odd, monkeypatch):
    """Without MOSES_BIN the embedded decoder reads the files, so this tests how they are written and read back."""
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := odd()))
    assert_as_recorded(nbest_text(toy_systems, system, 3 * ENTRIES, decoder="moses", moses=moses, threads=2), system)
    gc.collect()  # filtered tables last as long as the decoder
    assert not list(scratch.iterdir())
