"""A source that the memory has gets its stored translation."""

import json

import pytest
from program import output
from software import ENTRIES, write_catalogue

import moses_ext
from moses_ext import DecoderOptions, TrainingSettings
from moses_ext.memory.templates import template_key, with_slots_of

SINGULAR = [entry for entry in ENTRIES if "msgstr" in entry and entry["msgid"] != "May"]


def train_on(tmp_path, **files):
    settings = TrainingSettings(context="none", lm_order=2, aligner="fast_align", **files.pop("settings", {}))
    return moses_ext.train(tmp_path / "model", src_lang="en", tgt_lang="de", settings=settings, threads=1, **files)


@pytest.mark.parametrize("tuned", [False, True])
def test_every_entry_comes_back_character_for_character(software, tuned_software, tuned):
    model = tuned_software if tuned else software
    assert moses_ext.translate(model, [entry["msgid"] for entry in SINGULAR]) == [entry["msgstr"] for entry in SINGULAR]


def test_without_the_memory_every_line_is_decoded(software):
    line = "word " * 90
    assert output("translate", software.folder, stdin=line.strip()) == "Viel zu lang\n"
    assert "lang" not in output("translate", software.folder, "--no-memory", stdin=line)


def test_layout_and_encoding_do_not_hide_an_entry(software):
    lines = ["First line second line", "  Reset   password ", "Name:", "Pass\xadword"]
    assert moses_ext.translate(software, lines) == [
        "Erste Zeile zweite Zeile",
        "  Passwort zurücksetzen ",
        "Name\xa0:",
        "Passwort",
    ]


def test_other_numbers_take_the_places_of_the_stored_ones(software):
    lines = ["Keep 2.25 GB for 30 days", "Keep 1.5 GB for 7 days"]
    assert moses_ext.translate(software, lines) == ["30 Tage lang 2,25 GB aufheben", "7 Tage lang 1,5 GB aufheben"]


@pytest.mark.parametrize(
    ("text", "source", "target", "expected"),
    [
        ("From 3 to 2", "From 2 to 3", "Bis 3 ab 2", "Bis 2 ab 3"),
        ("5 by 6", "5 by 5", "5 mal 5", "5 mal 6"),
        ("Step 14", "Step 2", "ステップ２", "ステップ１４"),
        ("Use SHA512", "Use SHA1", "SHA1 nutzen", "SHA512 nutzen"),
        ("Hi %(user)s", "Hi %(name)s", "%(name)s, hallo", "%(user)s, hallo"),
        ("Wait 4 days", "Wait 2 days", "Zwei Tage warten", None),
        ("5 by 6", "5 by 5", "Je 5", None),
    ],
)
def test_a_number_or_literal_is_swapped_only_where_its_place_is_clear(text, source, target, expected):
    assert template_key(text) == template_key(source)
    assert with_slots_of(text, source, target, str) == expected


def test_the_commonest_translation_wins_and_a_context_has_its_own(tmp_path, software):
    (tmp_path / "memory.csv").write_text("Save,Sichern\nSave,Speichern\nSave,Speichern\nSave,Retten\n")
    assert moses_ext.translate(train_on(tmp_path, corpus=tmp_path / "memory.csv"), ["Save"]) == ["Speichern"]
    assert [software.memory.translation_of("May", context).text for context in ("", "permission")] == ["Mai", "Darf"]


def test_of_several_entries_that_fit_a_number_the_one_with_its_plural_form_and_spacing_wins(tmp_path):
    rows = ["Wait 5 day,5 Tage warten", "Wait  5 day,Warte 5 Tage", "Wait 1 day,1 Tag warten"]
    (tmp_path / "memory.csv").write_text("\n".join(rows))
    model = train_on(tmp_path, corpus=tmp_path / "memory.csv")
    assert moses_ext.translate(model, ["Wait 38 day", "Wait  38 day"]) == ["38 Tage warten", "Warte 38 Tage"]


def test_a_line_aligned_corpus_binds_nothing(tmp_path):
    (tmp_path / "en").write_text("the cat\nthe dog\nthe cat sleeps\n" * 5 + "cat\n")
    (tmp_path / "de").write_text("die Katze\ndie Dogge\ndie Katze schläft\n" * 5 + "Hier klicken\n")
    model = train_on(tmp_path, src=tmp_path / "en", tgt=tmp_path / "de")
    assert moses_ext.translate(model, ["cat"]) == ["Katze"]


def test_held_out_pairs_are_not_in_the_memory(tmp_path):
    entries = [{"msgid": f"say {word}", "msgstr": f"sag {word}!"} for word in "a b c d e f g h".split()]
    model = train_on(tmp_path, corpus=write_catalogue(tmp_path / "de.po", entries), settings={"hold_out": 2})
    held_out = (model.part("held-out-dev") / "internal-test.src").read_text().splitlines()
    assert [entry["msgid"] for entry in entries if not model.memory.translation_of(entry["msgid"])] == held_out


def test_each_stored_sentence_of_a_line_gets_its_translation(software):
    line = "Sadly nobody here has ever managed to restore the file after such a crash\tPassword"
    assert moses_ext.translate(software, [line]) == [f"{ENTRIES[-2]['msgstr']}\tPasswort"]


def test_json_has_the_best_match_and_a_confidence(tuned_software, software):
    lines = "Password\nDelete all tables\nZork blorbs quux\n"
    stored, near, strange = map(
        json.loads, output("translate", tuned_software.folder, "--json", stdin=lines).splitlines()
    )
    assert stored["memory"] == {
        "source": "Password",
        "target": "Passwort",
        "origin": "de.po, line 8",
        "match": 1,
        "used": True,
    }
    assert (near["memory"]["used"], near["memory"]["source"].startswith("Delete all")) == (False, True)
    assert (strange["memory"], strange["unknown"]) == (None, ["Zork", "blorbs", "quux"])
    assert stored["confidence"] == 1 and all(0 <= result["confidence"] <= 1 for result in (near, strange))
    assert json.loads(output("translate", software.folder, "--json", stdin="Delete all tables"))["confidence"] is None


def test_similar_shows_the_original_its_rate_and_its_origin(software):
    (pair,) = next(moses_ext.similar(software, ["Reset passwords"], top=1))
    assert (pair.source, pair.target, pair.match) == ("Reset password", "Passwort zurücksetzen", pytest.approx(14 / 15))
    assert output("similar", software.folder, "Reset passwords", "--top", 1).endswith("\t0.93\tde.po, line 11\n")


def test_explain_says_that_a_translation_is_stored(software):
    explanation = moses_ext.explain(software, "Name:")
    assert explanation.translation == "Name\xa0:" and any("stored one (de.po" in note for note in explanation.notes)
    assert not any(
        "stored" in note for note in moses_ext.explain(software, "Name:", DecoderOptions(memory=False)).notes
    )
