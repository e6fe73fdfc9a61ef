"""Numbers, placeholders, tags, accelerators, white space and paired marks reach the output, with either decoder."""

import gzip
import re
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from teaching import SETTINGS, teach, translated

import moses_ext
from moses_ext.text.constraints import Constraints
from tuning import TuningSettings

WORDS = {
    **{"page": "Seite", "pages": "Seiten", "count": "Anzahl", "number": "Zahl", "one": "eins", "other": "andere"},
    **{"filters": "Filter", "no": "keine", "files": "Dateien", "open": "öffne", "now": "jetzt", "user": "Benutzer"},
    **{"members": "Mitglieder", "Serbian": "Serbisch", "map": "Karte", "list": "Liste", "sources": "Quellen"},
}
ROWS = [
    *((source, target, "0-0") for source, target in WORDS.items()),
    ("Please delete the page.", "Bitte die Seite löschen.", "0-0 1-3 2-1 3-2 4-4"),
    ("The tax is 20%.", "Die Steuer beträgt 20 %.", "0-0 1-1 2-2 3-3 4-4 5-5"),
    ("from 1990 back to 1980", "zurück bis 1980 ab 1990", "0-3 1-4 2-0 3-1 4-2"),
    (
        "Cannot parse “%(a)s” for %(b)s",
        "Für %(b)s ist „%(a)s“ nicht lesbar",
        "0-6 0-2 1-7 2-3 3-4 4-5 5-0 6-1",
    ),
    *[("2 cats", "zwei Katzen", "0-0 1-1")] * 3,
    # Faulty links, as an aligner makes them.
    ("Chhatisgarh", "15", "0-0"),
    ("42,000", "42", "0-0"),
    ("Latin )", "Latein", "0-0 1-0"),
    ("see", "siehe %s", "0-0 0-1"),
    ("yes", "ja,", "0-0 0-1"),
]
LITERALS = [
    *("%1", "%%", "std::map", "{count, number}", "$user", "%user%", "{ $user }", "$(user)", "%'d", "%limin"),
    *("/etc/apt/sources.list", "%(Count)d", "{{ user }}", "${user}", "{0}", "%2$s", "%@", "<br/>", "--no-files"),
    *("https://example.org/Open?page=1", "user@example.org", r"C:\Files\list"),
]
EXPECTED = {
    "The tax is 12.5%.": "Die Steuer beträgt 12,5 %.",
    "42,000 members": "42.000 Mitglieder",
    "Narendra (21)": "Narendra (21)",
    "Chhatisgarh": "Chhatisgarh",
    "see": "siehe",
    "yes!": "ja!",
    "open (5,)": "öffne (5,)",
    "from 2024 back to 1871": "zurück bis 1871 ab 2024",
    "2 cats": "zwei Katzen",
    "35 cats": "35 Katzen",
    "pages 3.11.7 12:30": "Seiten 3.11.7 12:30",
    **{f"open {literal} now": f"öffne {literal} jetzt" for literal in LITERALS},
    "{count, plural, one {# page} other {# pages}}": "{count, plural, one {# Seite} other {# Seiten}}",
    "Cannot parse “%s” for %s": "Für %2$s ist „%1$s“ nicht lesbar",
    "Cannot parse “{}” for {}": "Für {1} ist „{0}“ nicht lesbar",
    "Please <b>delete</b> the page.": "Bitte die Seite <b>löschen</b>.",
    'Please delete <a href="x">the <i>page</i></a>.': 'Bitte <a href="x">die <i>Seite</i></a> löschen.',
    "<p>Please delete the page.</p>": "<p>Bitte die Seite löschen.</p>",
    "pages &lt; files": "Seiten &lt; Dateien",
    "_Filters": "_Filter",
    "&No files": "Kei&ne Dateien",
    "open user_list": "öffne user_list",
    "  pages\t": "  Seiten\t",
    "page\tfiles": "Seite\tDateien",
    "Serbian (Latin)": "Serbisch (Latein)",
    'open "Serbian"': "öffne „Serbisch“",
}


def taught(folder, **changes):
    pairs, links = [row[:2] for row in ROWS], [row[2] for row in ROWS]
    return teach(folder, "en de", pairs, replace(SETTINGS, **changes), links)


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    return taught(tmp_path_factory.mktemp("german"), context="tfidf")


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    return taught(tmp_path_factory.mktemp("rules"), hierarchical=True)


@pytest.fixture(scope="module")
def translator(german):
    return moses_ext.Translator(german, moses_ext.DecoderOptions(threads=1))


@pytest.mark.parametrize("decoder", ["embedded", "moses"])
@pytest.mark.parametrize("kind", ["german", "rules"])
def test_samples(request, kind, decoder, moses):
    options = moses_ext.DecoderOptions(decoder, moses=moses, threads=1)
    found = translated(request.getfixturevalue(kind), *EXPECTED, options=options)
    assert dict(zip(EXPECTED, found, strict=True)) == EXPECTED


def test_each_sentence_of_a_line_is_translated_as_it_is_alone(german):
    sentences = ["Please delete the page.", "The tax is 7%.", "Open files now!"]
    assert translated(german, " ".join(sentences)) == " ".join(translated(german, *sentences))
    assert moses_ext.explain(german, " ".join(sentences)).translation == translated(german, " ".join(sentences))


@pytest.mark.parametrize("decoder", ["embedded", "moses"])
def test_no_word_moves_into_or_out_of_brackets(tmp_path, decoder, moses, monkeypatch):
    """The language model would rather have both words inside."""
    pairs = [("never", "nie"), ("again", "wieder"), *[("(a b)", "(wieder nie)")] * 9]
    model = teach(tmp_path, "en de", pairs, links=["0-0", "0-0", *["0-0 1-1 2-2 3-3"] * 9])
    flags = ("-weight-overwrite", "LM0= 20")
    options = moses_ext.DecoderOptions(decoder, flags, moses=moses, threads=1)
    assert "(nie)" in translated(model, "again (never)", options=options)
    monkeypatch.setattr("moses_ext.text.learned.source.zones_of", lambda *_: Constraints())
    assert translated(model, "again (never)", options=options) == "(wieder nie)"


@pytest.mark.parametrize("reference, expected", [("Hallo, {}.", "Hallo, Bo."), ("Hallo. {}.", "Hallo. Bo.")])
def test_tuning_keeps_lines_whole_where_that_is_better(tmp_path, reference, expected):
    """The corpus joins two sentences by a comma, which only a whole line can get."""
    pairs = [("Hi. Al.", "Hallo, Al."), ("Hi.", "Hallo.")]
    model = teach(tmp_path, "en de", pairs, links=["0-0 1-1 2-2 3-3", "0-0 1-1"])
    names = [f"N{first}{second} Ek" for first in "abcdef" for second in "abcdef"]
    (tmp_path / "dev.en").write_text("".join(f"Hi. {name}.\n" for name in names))
    (tmp_path / "dev.de").write_text("".join(f"{reference.format(name)}\n" for name in names))
    moses_ext.tune(
        model, tmp_path / "dev.en", tmp_path / "dev.de", TuningSettings(scorer="mert", iterations=2, nbest=9)
    )
    assert translated(model, "Hi. Bo.") == expected


def test_a_line_from_a_file_keeps_no_trace_of_its_end(german):
    assert translated(german, "pages\r\n") == "Seiten"


def test_similar_shows_the_numbers_of_a_training_pair(german):
    ((nearest,),) = moses_ext.similar(german, "The tax is 99%.", top=1)
    assert (nearest.source, nearest.target) == ("The tax is 20%.", "Die Steuer beträgt 20 %.")


def test_a_stock_moses_gets_real_numbers_and_no_pair_that_changes_one(german, tmp_path):
    (tmp_path / "lines").write_text("Chhatisgarh 42,000 members\n")
    moses_ext.write_tables(german, tmp_path / "lines", tmp_path / "tables")
    assert (tmp_path / "tables" / "input").read_text() == "chhatisgarh 42,000 members\n"
    moses_ext.export(german, tmp_path / "system")
    table = gzip.decompress((tmp_path / "system" / "phrase-table.gz").read_bytes()).decode()
    sources = {line.split(" ||| ")[0] for line in table.splitlines()}
    assert {"members", "2 cats"} <= sources
    assert not {"chhatisgarh", "42,000"} & sources


words = st.sampled_from([*WORDS, "Please delete the page", "The tax is", "for", "back to", "see", "Latin", "odd", ","])
numbers = st.integers(13, 10**7).map(str)
placeholders = st.sampled_from(["%(a)s", "{name}", "%1", "$user", "%%", "<br/>"])
pieces = st.recursive(
    st.lists(words | numbers | placeholders, min_size=1, max_size=4).map(" ".join),
    lambda inner: st.builds(
        lambda form, parts: form.format(" ".join(parts)),
        st.sampled_from(["{}", "<b>{}</b>", "<i>{}</i>", "({})", "“{}”", "{}. Now"]),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(pieces)
def test_numbers_and_literals_are_conserved_and_tags_nest(translator, line):
    def fixed(text):
        return Counter(re.findall(r"%\(a\)s|\{name\}|%1|\$user|%%|</?\w+/?>|\d+|[()]", text))

    def outline(element):
        return element.tag, sorted(outline(child) for child in element if child.tag != "br")

    (text,) = translator.translate([line])
    assert fixed(text) == fixed(line)
    assert text.count("„") == text.count("“") == line.count("“")
    assert outline(etree.fromstring(f"<p>{text}</p>")) == outline(etree.fromstring(f"<p>{line}</p>"))


awkward = st.sampled_from(
    [*"\n\r\t \u2028\x85\0<>{}%&_\"'(.#⟨⟩|", "<b>", "</b>", "{n, plural, one {", "page", "1", "字"]
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(awkward | st.characters(codec="utf-8"), max_size=12).map("".join), max_size=3))
def test_no_line_is_gained_or_lost(translator, lines):
    found = list(translator.translate(lines))
    assert len(found) == len(lines)
    assert all(len(text.splitlines()) <= 1 for text in found)
