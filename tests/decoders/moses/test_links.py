"""Word links of Moses's entries. Unless MOSES_BIN names a real one, `moses-ext decode` plays its part."""

import numpy as np
import pytest
from moses_recordings import SENTENCES, SYSTEMS, WIDE

from moses_ext import DecoderOptions
from moses_ext.decoders.moses.derivations import ChartList, PhraseList
from moses_ext.tables.sentence import SentenceTable
from moses_ext.translation.engine import Engine
from tuning import NbestList, Search


def decode(model, entries, *flags, **options):
    engine = Engine(model, DecoderOptions(flags=(*WIDE, *flags), threads=1, **options))
    tables = engine.tables([tuple(sentence.split()) for sentence in [*SENTENCES, "so zebra the so boat", ""]])
    return engine.decode(tables, Search(engine.system.ini.column_weights()), entries)


def one_entry(text):
    return NbestList([text], np.zeros((1, 0)), np.zeros(1), ())


@pytest.mark.parametrize(("system", "flags"), [*((name, []) for name in SYSTEMS), ("phrase", ["-drop-unknown"])])
def test_an_entry_has_the_links_that_the_embedded_decoder_gives_it(toy_systems, moses, system, flags):
    model, compared = toy_systems[system], 0
    for theirs, ours in zip(
        decode(model, 8, *flags, decoder="moses", moses=moses), decode(model, 30, *flags), strict=True
    ):
        for entry, text in enumerate(theirs.nbest.hypotheses):
            if text not in ours.nbest.hypotheses:
                continue
            twin = ours.nbest.hypotheses.index(text)
            if not np.allclose(theirs.nbest.features[entry], ours.nbest.features[twin], atol=1e-3):
                continue
            compared += 1
            if system != "attached-hierarchical":  # whose empty targets mislead a real Moses
                assert theirs.links(entry) == ours.links(twin), text
            assert (theirs.derivation(entry) is None) == system.startswith("attached")
    assert compared > 15


def test_the_chart_decoder_counts_the_sentence_markers():
    printed = ChartList(one_entry("x y z"), SentenceTable(["a", "b"]), [b" 0-0 1-3 2-1 2-2 3-4 \n"], None)
    assert printed.links(0) == [(0, 2), (1, 0), (1, 1)]


def test_an_empty_target_takes_no_word_from_the_next_phrase(toy_systems):
    table = toy_systems["phrase"].table_maker.tables([["zebra", "boat", "yak", "the"]])[0]
    fields = [b" 0=0-18446744073709551615 3=0 2=1 1=1 ||| \n"]
    assert PhraseList(one_entry("el barco"), table, fields, own_table=True).links(0) == [(3, 0), (1, 1)]
