import bz2
import csv
import gzip
import io
import lzma
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moses_ext.errors import InputError
from moses_ext.text.corpus import read_corpus

PAIRS = [('a "b"', "c"), ("d", "e")]
PLAIN = b'a "b"\tc\nd\te\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Corpus.TSV", PLAIN),
        ("c.tsv", '\ufeffSource\tTarget\r\na "b"\tc\r\n\t\r\nd\te'),
        ("c.tsv", 'id\tDE\ten-GB\n1\tc\ta "b"\n2\te\td\n'),
        ("c.tsv", 'My corpus\t\nGerman\tEnglish\nc\ta "b"\ne\td\n'),
        ("c.tsv", 'de\ten\nc\ta "b"\nde\ten\ne\td\n'),
        ("c.tsv", '"a ""b"""\tc\t\nd\te\t\n'),
        ("c.tsv", '"a ""b"""\t"c"\n"d"\t"e"\n'),
        ("c.tsv", '\ta "b"\tc\n\td\te\n'),
        ("c.tsv.gz", gzip.compress(PLAIN, mtime=0)),
        ("c.tsv.bz2", bz2.compress(PLAIN)),
        ("c.tsv.xz", lzma.compress(PLAIN)),
        ("unicode text.txt", 'de\ten\r\nc\t"a ""b"""\r\ne\td\r\n'.encode("utf-16")),
        ("c.csv", '\ufeff"a ""b""",c\r\nd,e\r\n'),
        ("c.csv", '"a ""b""";c;\nd;e;\n;;\n'),
        ("c.csv", 'sep=;\nnote, first;Englisch;Deutsch\n"x\ny";"a ""b""";c\n;d;e\n'),
        ("c.csv", 'en, de\n"a ""b""", "c"\nd, e\n'),
        ("c.csv", PLAIN),
    ],
)
def test_tables_as_people_save_them(read, name, content):
    assert read(name, content) == PAIRS


@pytest.mark.parametrize(
    "header",
    [
        "German (Germany)\tEnglish (United States)",
        "Deutsch\tEnglisch",
        "allemand\tanglais",
        "Niemiecki\tAngielski",
        "Source (DE)\tTarget (EN)",
        "Source: German\tTarget: English",
        "text_de\ttext_en",
        "de_DE\ten_US",
        "Deutsch (de-DE)\tEnglish text",
        "Ausgangstext [de]\tZieltext [en]",
        "GER\tENG",
        "Translation\tSource text",
    ],
)
def test_headers(read, header):
    assert read("c.tsv", f"{header}\nTür\tdoor\n") == [("door", "Tür")]


def test_a_region_picks_its_column(read):
    table = "English\tPortuguese (Portugal)\tPortuguese (Brazil)\nbus\tautocarro\tônibus\n"
    assert read("c.tsv", table, "en", "pt-BR") == [("bus", "ônibus")]
    assert read("c.tsv", table, "pt-BR", "pt-PT") == [("ônibus", "autocarro")]
    with pytest.raises(InputError, match=r"line 1: the columns 'Portuguese \(Portugal\)' and .* could each be pt"):
        read("c.tsv", table, "en", "pt")


@pytest.mark.parametrize("end", ["\n", "\t\n"])
def test_a_header_below_pairs_is_a_pair(read, caplog, end):
    rows = [("a", "b"), ("c", "d"), ("e", "f"), ("English", "German"), ("g", "h")]
    assert read("c.tsv", "".join(f"{source}\t{target}{end}" for source, target in rows)) == rows
    assert "line 4 looks like a header" in caplog.text


@pytest.mark.parametrize("row", [("a", "b"), ("German", "Deutsch"), ("English", "Englisch")])
def test_a_first_pair_is_no_header(read, caplog, row):
    assert read("c.tsv", "\t".join(row)) == [row]
    assert not caplog.text


def test_a_header_that_lacks_one_language_is_pointed_out(read, caplog):
    read("c.tsv", "en\tfr\na\tb\n")
    assert "line 1 looks like a header, but names no column for de" in caplog.text


@pytest.mark.parametrize(
    ("content", "pairs"),
    [
        ('"Hello, world"\tHallo Welt\na\tb\n', [("Hello, world", "Hallo Welt"), ("a", "b")]),
        ('en\tde\tnote\none two\t"eins\nzwei"\tok\n', [("one two", "eins zwei")]),
        ('"id"\t"en"\t"de"\n1\t"Hi"\t"Hallo"\n', [("Hi", "Hallo")]),
        ('"Hi"\t"Hallo"\na\tb\n', [('"Hi"', '"Hallo"'), ("a", "b")]),
        ('"Yes, sir."\tJa.\nSay "no"\tNein\n', [('"Yes, sir."', "Ja."), ('Say "no"', "Nein")]),
        ('"Go\tGeh\nnow"\tjetzt\n', [('"Go', "Geh"), ('now"', "jetzt")]),
    ],
)
def test_quotes_are_a_spreadsheets_or_the_sentences(read, content, pairs):
    assert read("c.tsv", content) == pairs


CELLS = st.lists(st.sampled_from(["word", "é", ",", ";", '"', " ", "\n"]), max_size=5).map(lambda p: f"x{''.join(p)}x")


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t"), st.booleans())
def test_whatever_a_spreadsheet_writes_is_read_back(rows, delimiter, quotes_all):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL)
    writer.writerows([("de", "note", "en"), *rows])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "c.tsv" if delimiter == "\t" else "c.csv")
        path.write_bytes(text.getvalue().encode())
        sources, targets = read_corpus(path, "en", "de")
    assert [text.split() for text in sources + targets] == [row[side].split() for side in (2, 0) for row in rows]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.tsv", "a\tb\nc d\n", "line 2: expected 2 columns .* found 1"),
        ("c.tsv", "en;de\na;b\n", "has no tabs"),
        ("c.tsv", "1\ta\tb\n", "line 1: .* found 3.* header"),
        ("c.tsv", 'en\tde\tnote\n5" disk\t"Zoll\nDiskette"\tok\n', "line 2: expected 3 columns"),
        ("c.tsv", "Deutsch\tEnglsih\nTür\tdoor\n", "line 1 looks like a header, but names no column for en"),
        ("c.tsv", "\n", "no translated sentence pairs"),
        ("c.csv", "en,de\nHello, world,Hallo\n", "line 2: expected 2 columns with commas"),
        ("c.csv", 'en,de\na,b\nc,"cut\nshort', "line 3: this row cannot be read"),
        ("c.csv", "Hello, world;Hallo Welt\n", "either commas or semicolons"),
        ("c.csv", "door;Tür\n".encode("cp1252"), "line 1: not valid UTF-8.*CSV UTF-8"),
        ("c.txt", "a\tb\n".encode("utf-16")[:-1], "cut short"),
        ("c.xlsx", b"PK", "Save a workbook as CSV"),
    ],
)
def test_refusals(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, content)
