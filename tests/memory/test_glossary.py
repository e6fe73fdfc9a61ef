"""--glossary: reading it, finding its terms, and getting them into the output."""

import pytest
from program import output, refusal
from software import train_software

import moses_ext
from moses_ext.memory.glossary_files import Term, read_glossary
from moses_ext.memory.inflection import Inflection
from moses_ext.text.constraints import Constraints
from moses_ext.translation.glossary import Glossary

TBX_2 = """<martif type="TBX"><text><body>
<termEntry><langSet xml:lang="en-US"><tig><term>file</term></tig></langSet>
<langSet xml:lang="DE"><tig><term>Akte</term></tig>
<ntig><termGrp><term>File</term>
<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></termGrp></ntig>
</langSet></termEntry>
<termEntry><langSet xml:lang="en"><tig><term>lonely</term></tig></langSet></termEntry>
<termEntry weblate-flags="read-only"><langSet xml:lang="en"><tig><term>Zork</term></tig></langSet></termEntry>
</body></text></martif>"""
TBX_3 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2"><text><body>
<conceptEntry><langSec xml:lang="de"><termSec><term>Akte</term></termSec></langSec>
<langSec xml:lang="en"><termSec><term>file</term></termSec></langSec></conceptEntry>
<conceptEntry><langSec xml:lang="en"><termSec><term>Zork</term></termSec></langSec>
<langSec xml:lang="de"><termSec><term>Zork</term></termSec></langSec></conceptEntry></body></text></tbx>"""


@pytest.fixture
def translate(software, tmp_path):
    def translate(glossary, *lines, model=software, options=None):
        (tmp_path / "terms.tsv").write_text(glossary, encoding="utf-8")
        return list(moses_ext.Translator(model, options, glossary=tmp_path / "terms.tsv").translate(lines))

    return translate


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "file\tAkte\nZork\n"),
        ("a.txt", "\ufeff file \tAkte\ta remark\r\n\r\nZork\t"),
        ("a.CSV", "German;Note;English\nAkte;;file\n;;Zork\n"),
        ("a.csv", 'source,target\n"file",Akte\nZork,Zork'),
        ("a.csv", "file,Akte\nZork\n"),
        ("a.tbx", TBX_2),
        ("a.tbx", TBX_3),
    ],
)
def test_every_kind_of_file_gives_the_same_terms(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_glossary(tmp_path / name, "en", "de").terms == [Term("file", "Akte"), Term("Zork", "Zork")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "file\tAkte\n\tSeite\n", "a.tsv, line 2: the translation 'Seite' has no term"),
        ("a.tsv", "file,Akte\npage,Seite\n", "name it .csv"),
        ("a.xlsx", "x", "must be named"),
        ("a.tbx", TBX_3.replace('"de"', '"fr"'), "has terms in en, fr"),
        ("a.tbx", "<martif>", "not well-formed"),
    ],
)
def test_a_bad_glossary_is_refused_by_name(software, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    assert message in refusal("translate", software.folder, "--glossary", tmp_path / name, stdin="Open file")


@pytest.mark.parametrize(
    ("language", "word", "term", "expected"),
    [
        ("en", "entries", "entry", True),
        ("en", "set", "settings", False),
        ("en", "context", "content", False),
        ("ru", "страницу", "страница", True),
        ("shp", "jonibo", "joni", True),
        ("shp", "jona", "joni", False),
    ],
)
def test_forms_of_a_word_share_a_stem_and_part_late(language, word, term, expected):
    assert Inflection(language).is_form_of(word, term) is expected


def test_a_term_outranks_the_corpus_and_the_memory(translate, tuned_software, software):
    for model in (software, tuned_software):
        lines = "Open file", "Please save the FILE.", "Open page"
        assert translate("File\tAkte\n", *lines, model=model) == [
            "Akte öffnen",
            "Bitte die Akte speichern.",
            "Seite öffnen",
        ]


def test_an_inflected_term_gets_a_known_form(translate):
    assert translate("document\tDatei\n", "Delete all documents", "Delete document") == [
        "Alle Dateien löschen",
        "Datei löschen",
    ]


def test_another_word_that_is_spelled_like_a_term_is_no_form_of_it(tmp_path):
    pairs = [("user", "Nutzer"), ("users", "Nutzern"), ("benefit", "Nutzen"), ("the", "der")] * 3
    (tmp_path / "memory.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in pairs))
    model = moses_ext.train(tmp_path / "model", corpus=tmp_path / "memory.tsv", src_lang="en", tgt_lang="de")
    glossary = Glossary(model, [Term("member", "Nutzer")])
    demands = glossary.demands(["the", "members"], [], Constraints())
    forms = "nutzer", "nutzern", "nutzers", "nutzen"
    assert [glossary.are_met(demands, ["der", form]) for form in forms] == [True, True, True, False]


def test_the_language_model_chooses_among_given_forms(translate):
    assert translate("sheet\tBlatt\nsheet\tSeite\n", "Please open the sheet.") == ["Bitte die Seite öffnen."]


def test_the_longest_term_counts_and_keeps_its_spelling(translate):
    (text,) = translate("note\tZettel\nnote list\teNote-Liste 2.0\n", "Please print the note list.")
    assert text == "Bitte die eNote-Liste 2.0 drucken."


def test_a_capital_that_both_cells_have_is_left_to_the_model(translate):
    assert translate("Remove\tLöschen\n", "Please remove the note.")[0].count("löschen") == 1
    assert translate("remove\tLöschen\n", "Please remove the note.")[0].count("Löschen") == 1


def test_an_untranslated_term_stays_as_the_line_has_it(translate):
    assert translate("page\nIT\tEDV\n", "Please open the Page.", "it") == ["Bitte die Page öffnen.", "it"]


def test_a_term_inside_a_placeholder_is_left_alone(translate):
    (text,) = translate("file\tAkte\n", "Open the file %(file)s")
    assert "Akte" in text and "%(file)s" in text


def test_a_term_counts_each_time(translate):
    (text,) = translate("sheet\tSeite\n", "Copy the page and the sheet, not the sheet")
    assert text.count("Seite") == 3 and "sheet" not in text


def test_every_decoder_obeys(translate, moses, tmp_path):
    hierarchical = train_software(tmp_path, hierarchical=True)
    assert translate(
        "file\tAkte\n", "Please save the file.", options=moses_ext.DecoderOptions("moses", moses=moses)
    ) == ["Bitte die Akte speichern."]
    assert translate("file\tAkte\n", "Please save the file.", model=hierarchical) == ["Bitte die Akte speichern."]


def test_a_model_of_tokens_obeys(translate, untuned):
    assert translate("duck\tánade\n", "the duck crosses the river", model=untuned) == ["el ánade cruza el río"]


def test_the_listed_entries_have_the_terms_too(software, tmp_path):
    (tmp_path / "terms.tsv").write_text("file\tDatei\n")
    flags = "--glossary", tmp_path / "terms.tsv", "--nbest-out", tmp_path / "nbest", "--no-memory"
    output("translate", software.folder, *flags, stdin="Please copy the file now.")
    entries = (tmp_path / "nbest").read_text().splitlines()
    assert len(entries) > 1 and all("Datei" in entry for entry in entries)
