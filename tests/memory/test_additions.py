"""`add` for a model that is large enough to keep a journal."""

import pytest
from program import output, refusal, run
from software import write_catalogue
from toy import write_rows

import moses_ext
from moses_ext import Model, ModelError
from moses_ext.alignment.by_lexicon import linked_by_lexicon
from moses_ext.model.editing import editing
from moses_ext.training import adding

NEW = "Please print the invoice.", "Bitte die Rechnung drucken."


@pytest.fixture(autouse=True)
def toy_models_count_as_large(monkeypatch):
    monkeypatch.setattr(adding, "_MERGED_AT_ONCE_BELOW", 0)


@pytest.fixture
def add(own_software, tmp_path):
    def add(*pairs, **arguments):
        return moses_ext.add(own_software, **write_rows(tmp_path / "new", pairs), **arguments)

    return add


def test_an_addition_changes_no_part_and_counts_at_once(own_software, add):
    assert add(NEW).manifest == own_software.manifest
    lines = [NEW[0], "Delete invoice", "You cannot copy this invoice now."]
    expected = [NEW[1], "Rechnung löschen", "Sie können diese Rechnung jetzt nicht kopieren."]
    assert moses_ext.translate(own_software, lines) == expected
    assert moses_ext.translate(own_software, lines[1:2], moses_ext.DecoderOptions(memory=False)) == expected[1:2]
    assert "Unknown words: 0 of" in run("translate", own_software.folder, stdin="Delete invoice").err


def test_the_latest_correction_wins_before_and_after_a_merge(own_software, add):
    add(("Password", "Kennwort"))
    add(("Password", "Losung"), ("OK", "Gut so"))
    for _ in range(2):
        assert moses_ext.translate(own_software, ["Password", "OK"]) == ["Losung", "Gut so"]
        output("add", own_software.folder, "--merge")
    merged = Model(own_software)
    assert not merged.unmerged and len(merged.index) == len(own_software.index) + 3
    assert str(merged.pairs.origin(len(merged.index) - 1)) == "new.en, line 2"


def test_a_pair_that_is_unfit_to_train_on_is_still_remembered(own_software, add):
    add(("Help", "eins zwei drei vier fünf sechs sieben acht neun zehn"))
    assert moses_ext.translate(own_software, ["Help"])[0].endswith("neun zehn")
    assert len(moses_ext.add(own_software, merge=True).index) == len(own_software.index)
    assert moses_ext.translate(own_software, ["Help"])[0].endswith("neun zehn")


def test_a_full_journal_is_merged_and_many_pairs_go_in_after_it(own_software, add):
    assert [len(add((f"Say {word}", f"Sag {word}")).unmerged) for word in "abcdef"] == [1, 2, 3, 4, 5, 0]
    add(("Password", "Kennwort"))
    grown = add(*[("Password", "Losung")] * 6)
    assert not grown.unmerged and moses_ext.translate(grown, ["Password"]) == ["Losung"]


def test_a_correction_in_a_context_leaves_the_others(own_software, tmp_path):
    entry = {"msgid": "May", "msgctxt": "permission", "msgstr": "Kann"}
    memory = moses_ext.add(own_software, corpus=write_catalogue(tmp_path / "fix.po", [entry])).memory
    assert [memory.translation_of("May", context).text for context in ("", "permission")] == ["Mai", "Kann"]


def test_adding_does_not_wait_for_another_writer(own_software, add):
    with editing(own_software.folder):
        add(NEW)
    assert moses_ext.translate(own_software, [NEW[0]]) == [NEW[1]]


def test_an_open_translator_keeps_its_model_and_a_copy_has_its_own_journal(own_software, add, tmp_path):
    translator = moses_ext.Translator(own_software)
    copy = add(("Password", "Kennwort")).copy_to(tmp_path / "copy")
    add(("Password", "Losung"))
    assert list(translator.translate("Password")) == ["Passwort"]
    assert moses_ext.translate(copy, ["Password"]) == ["Kennwort"]


def test_an_addition_that_was_cut_short_counts_for_nothing(own_software, add):
    add(("Password", "Kennwort"))
    add(("Password", "Losung"))
    own_software.journal.write_bytes(own_software.journal.read_bytes()[:-20])
    assert moses_ext.translate(own_software, ["Password"]) == ["Kennwort"]
    assert len(add(NEW).unmerged) == 2


def test_a_damaged_or_missing_journal_is_refused(own_software, add):
    add(NEW)
    own_software.journal.write_bytes(own_software.journal.read_bytes().replace(b"Rechnung", b"Rechnunk"))
    assert "does not match its checksum" in refusal("verify", own_software.folder)
    own_software.journal.unlink()
    with pytest.raises(ModelError, match="is missing"):
        Model(own_software)


def test_every_command_sees_the_additions(own_software, add, tmp_path):
    add(NEW)
    (nearest,) = next(moses_ext.similar(own_software, [NEW[0]], top=1))
    assert (nearest.target, nearest.origin) == (NEW[1], "new.en, line 1")
    phrases = moses_ext.explain(own_software, "Delete invoice", moses_ext.DecoderOptions(memory=False)).phrases
    assert NEW[1] in [pair.target for phrase in phrases for target in phrase.targets for pair in target.examples]
    moses_ext.export(own_software, tmp_path / "static")
    assert "rechnung" in output("decode", "-f", tmp_path / "static" / "moses.ini", stdin="invoice\n")
    assert Model(own_software).unmerged


def test_moses_gets_the_additions_too(own_software, add, moses):
    add(NEW)
    assert moses_ext.translate(own_software, ["Delete invoice"], moses_ext.DecoderOptions("moses", moses=moses)) == [
        "Rechnung löschen"
    ]


def test_words_that_nothing_explains_are_linked_to_each_other(software):
    strengths = software.index.link_strengths("delete the invoice".split(), "die rechnung löschen".split())
    assert linked_by_lexicon(strengths) == [(0, 2), (1, 0), (2, 1)]
