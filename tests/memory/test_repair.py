"""Near matches: finding them, and mending their translations."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from software import LONG, software_pairs
from toy import index_of, toy_rows, write_rows

import moses_ext
from moses_ext import DecoderOptions
from moses_ext.memory.link_cleaning import with_cleaned_links
from moses_ext.memory.pairs import AlignedPair
from moses_ext.memory.repair import Repairer
from moses_ext.translation.source_names import MEMORY_NAMES

ROWS = toy_rows(150, seed=4)


def pair(source, target, links):
    return AlignedPair(source.split(), target.split(), [tuple(map(int, link.split("-"))) for link in links.split()])


def repairs(stored, donor, distrusted=()):
    donor = pair(*donor)
    made = Repairer(donor.source, pair(*stored), distrusted).repairs(donor)
    return [" ".join(piece.token for piece in pieces) for pieces in made]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_of(tmp_path_factory.mktemp("index"), ROWS)


@given(st.sampled_from(ROWS), st.integers(0, 20), st.lists(st.sampled_from(["the", "duck", "new"]), max_size=3))
def test_the_nearest_sentence_is_that_of_a_full_search(index, row, place, inserted):
    tokens = row[0].split()
    tokens[place : place + 1] = inserted
    best = max(Levenshtein.normalized_similarity(tokens, source.split()) for source, _, _ in ROWS)
    rates = [1 - edits / max(len(tokens), len(index.source[row])) for row, edits in index.near(tokens, 0.5, 3)]
    assert rates[:1] == ([pytest.approx(best)] if best >= 0.5 else [])


def test_a_changed_word_takes_the_place_of_the_old_one():
    stored = "delete the file now", "jetzt die datei löschen", "0-3 1-1 2-2 3-0"
    assert repairs(stored, ("delete the page now", "lösche das seite nun", "0-0 1-1 2-2 3-3")) == [
        "jetzt die seite löschen"
    ]


def test_a_dropped_word_takes_its_translation_along():
    assert repairs(("do not save", "nicht speichern", "1-0 2-1"), ("do save", "sichern", "1-0")) == ["speichern"]


def test_a_new_word_is_tried_beside_each_neighbour():
    stored = "delete pages", "seiten löschen", "0-1 1-0"
    donor = "delete old pages", "lösche alte seiten", "0-0 1-1 2-2"
    assert repairs(stored, donor) == ["seiten löschen alte", "alte seiten löschen"]


def test_a_compound_goes_as_a_whole():
    stored = "edit user group", "benutzergruppe bearbeiten", "0-1 1-0 2-0"
    assert repairs(stored, ("edit user list", "ändere nutzer liste", "0-0 1-1 2-2")) == ["nutzer liste bearbeiten"]


def test_a_distrusted_word_is_replaced_though_it_is_the_same():
    stored = "open file", "datei öffnen", "0-1 1-0"
    assert repairs(stored, ("open file", "öffne akte", "0-0 1-1"), distrusted={1}) == ["akte öffnen"]


def test_the_corpus_corrects_a_pairs_links(index):
    cleaned = with_cleaned_links(pair("the duck crosses .", "el pato cruza", "0-0 1-2 3-1"), index)
    assert cleaned.links == [(0, 0), (1, 1), (2, 2)]


def test_the_rest_of_a_close_match_is_kept_as_it_was_written(software):
    line = LONG[0].format("table")
    assert moses_ext.translate(software, [line]) == [LONG[1].format("Tabelle")]
    assert any("repair of a 9" in origin for origin in moses_ext.explain(software, line).entries[0].origins)


def test_kept_words_keep_a_spelling_that_the_model_would_not_choose(own_software, tmp_path):
    moses_ext.add(
        own_software, **write_rows(tmp_path / "new", [("Please print the row again!", "Bitte DIE Zeile neu DRUCKEN !")])
    )
    assert moses_ext.translate(own_software, ["Please print the list again!"]) == ["Bitte DIE Liste neu DRUCKEN !"]


def test_a_line_of_several_sentences_is_repaired_as_a_whole(own_software, tmp_path):
    source, target = (
        "Please print the {}. You cannot save this file now.",
        "Speichern geht nicht, bitte die {} drucken.",
    )
    moses_ext.add(own_software, **write_rows(tmp_path / "new", [(source.format("row"), target.format("Zeile"))]))
    assert moses_ext.translate(own_software, [source.format("list")]) == [target.format("Liste")]
    model = moses_ext.add(own_software, merge=True)
    assert moses_ext.translate(model, [source.format("list")]) == [target.format("Liste")]
    assert len(model.codec.read("Please print the list. We will copy one note today.").sentences) == 2


def test_a_scorer_that_met_enough_matches_weighs_them(tuned_software):
    assert set(MEMORY_NAMES) <= set(tuned_software.manifest.tuned.features)
    source, target = software_pairs()[-65]
    for memory in (True, False):
        assert moses_ext.translate(tuned_software, [source], DecoderOptions(memory=memory)) == [target]
    origins = [origin for entry in moses_ext.explain(tuned_software, source).entries for origin in entry.origins]
    assert any(origin.startswith("repair of a") and "de.po, line" in origin for origin in origins)
