"""Word links of derivations, in a language pair whose every word has one known translation."""

import pytest
from toy import index_of, toy_rows

from moses_ext.decoders.base import System
from moses_ext.decoders.derivations import word_links
from moses_ext.decoders.embedded import EmbeddedDecoder
from moses_ext.ini.initial import initial_ini
from moses_ext.lm.kneser_ney import estimate
from moses_ext.lm.storage import write_arpa
from moses_ext.tables.columns import TableColumns
from moses_ext.tables.sentence import TableMaker
from moses_ext.text.numbered import NumberedText
from tuning import Search

ROWS = toy_rows(60, seed=1)


def known_translations():
    translations = set()
    for source, target, links in ROWS:
        for link in links.split():
            source_position, target_position = map(int, link.split("-"))
            translations.add((source.split()[source_position], target.split()[target_position]))
    return translations


@pytest.mark.parametrize("drop", [False, True], ids=["copied", "dropped"])
@pytest.mark.parametrize("hierarchical", [False, True], ids=["phrase", "chart"])
def test_each_word_is_linked_to_its_translation(tmp_path, hierarchical, drop):
    index = index_of(tmp_path / "index", ROWS, hierarchical=hierarchical)
    write_arpa(estimate(NumberedText.of(row[1].split() for row in ROWS), 3), tmp_path / "lm")
    ini = initial_ini(TableColumns((), (), hierarchical), str(tmp_path / "lm"))
    if drop:
        ini = ini.with_flags(["-drop-unknown"])
    sentences = [row[0].split() for row in toy_rows(3, seed=2)] + [["odd", "the", "wet", "odd", "boat", "odd"], []]
    tables = TableMaker(index, [], TableColumns((), (), hierarchical)).tables(sentences)
    translations = known_translations() | {("odd", "odd")}

    decoder = EmbeddedDecoder(System(ini), threads=1)
    for source, decoded in zip(sentences, decoder.derive(tables, Search(ini.column_weights(), None), 20), strict=True):
        for entry, text in enumerate(decoded.nbest.hypotheses):
            target, links = text.split(), word_links(decoded.derivation(entry))
            assert sorted(position for _, position in links) == list(range(len(target)))
            assert len({position for position, _ in links}) == len(links)
            assert {(source[s], target[t]) for s, t in links} <= translations
