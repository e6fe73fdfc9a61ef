import gzip

import polib
import pytest

from moses_ext.errors import InputError
from moses_ext.text.corpus import read_corpus

TMX = """<?xml version="1.0" encoding="{encoding}"?>{doctype}
<tmx version="1.4"><header srclang="en"/><body>
<tu><tuv xml:lang="zh-TW"><seg>書</seg></tuv><tuv xml:lang="zh-CN"><seg>书</seg></tuv>
<tuv xml:lang="EN-US"><seg>A <bpt i="1">{{\\b </bpt><hi>good</hi><ept i="1">}}</ept>
  {book}</seg></tuv></tu>
<tu><tuv lang="en"><seg>Untranslated</seg></tuv></tu>
</body></tmx>"""
PO = r"""msgid ""
msgstr "Language: pl_PL\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=3; plural=(n==1 ? 0 : n<5 ? 1 : 2);\n"

msgctxt "menu"
msgid "Open \"it\"\n"
"now"
msgstr "Otwórz"

#, fuzzy
msgid "Guess"
msgstr "Zgadnij"

msgid "Untranslated"
msgstr ""

msgid "one file"
msgid_plural "%d files"
msgstr[0] "plik"
msgstr[1] "%d pliki"
msgstr[2] "%d plików"

#~ msgid "Old"
#~ msgstr "Stary"
"""
PO_PAIRS = (['Open "it" now', "one file", "%d files"], ["Otwórz", "plik", "%d plików"])


def read(folder, name, content, *languages):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_corpus(folder / name, *languages)


@pytest.mark.parametrize(
    "content",
    [
        'a "b"\tc\nd\te\n',
        '\ufeffSource\tTarget\r\na "b"\tc\r\n\t\r\nd\te',
        'id\tDE\ten-GB\n1\tc\ta "b"\n2\te\td\n',
        'My corpus\t\nGerman\tEnglish\nc\ta "b"\ne\td\n',
        '"a ""b"""\tc\t\nd\te\t\n',
        '"a ""b"""\t"c"\n"d"\t"e"\n',
        gzip.compress(b'a "b"\tc\nd\te\n', mtime=0),
    ],
)
def test_tsv(tmp_path, content):
    assert read(tmp_path, "Corpus.TSV", content, "en", "de") == (['a "b"', "d"], ["c", "e"])


def test_a_header_that_lacks_one_language_is_pointed_out(tmp_path, caplog):
    assert read(tmp_path, "c.tsv", "a\tb\n", "en", "de") == (["a"], ["b"])
    assert not caplog.text
    read(tmp_path, "c.tsv", "en\tfr\na\tb\n", "en", "de")
    assert "line 1 looks like a header, but names no column for de" in caplog.text


def test_a_quoted_sentence_in_tsv_keeps_its_quotes(tmp_path):
    assert read(tmp_path, "c.tsv", '"Hi"\t"Hallo"\n"No\tNein\n', "en", "de")[0] == ['"Hi"', '"No']


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
def test_tmx(tmp_path, encoding):
    content = TMX.format(encoding=encoding, doctype="", book="R&amp;D book").encode(encoding)
    assert read(tmp_path, "c.tmx", content, "en", "zh_TW") == (["A good R&D book"], ["書"])
    with pytest.raises(InputError, match="line 3: this unit has zh-cn and zh-tw"):
        read(tmp_path, "c.tmx", content, "en", "zh")
    with pytest.raises(InputError, match=r"no text in de\. Its languages are: en, en-us, zh-cn, zh-tw"):
        read(tmp_path, "c.tmx", content, "en", "de")


def test_entities_come_from_inside_the_file_only(tmp_path):
    def declaring(entity):
        return TMX.format(encoding="UTF-8", doctype=f"<!DOCTYPE tmx [<!ENTITY x {entity}>]>", book="&x;")

    (tmp_path / "outside.txt").write_text("outside")
    assert read(tmp_path, "c.tmx", declaring('"inside"'), "en", "zh-CN")[0] == ["A good inside"]
    with pytest.raises(InputError, match="line 5: not well-formed"):
        read(tmp_path, "c.tmx", declaring(f'SYSTEM "{(tmp_path / "outside.txt").as_uri()}"'), "en", "zh-CN")


def test_po_in_both_directions_and_as_saved_on_windows(tmp_path):
    assert read(tmp_path, "c.po", PO, "en", "pl") == PO_PAIRS
    assert read(tmp_path, "c.po", PO, "pl", "en") == PO_PAIRS[::-1]
    windows = "\ufeff" + PO.replace("\n", "\r\n").replace("one file", "one\u2028file")
    assert read(tmp_path, "c.po", windows, "en", "pl") == PO_PAIRS


def test_a_compiled_catalogue(tmp_path):
    sources, targets = read(tmp_path, "c.mo", polib.pofile(PO).to_binary(), "en", "pl")
    assert set(zip(sources, targets, strict=True)) == set(zip(*PO_PAIRS, strict=True))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.tsv", "a\tb\nc d\n", "line 2: expected 2 columns .* found 1"),
        ("c.tsv", "en;de\na;b\n", "has no tabs"),
        ("c.tsv", "1\ta\tb\n", "line 1: .* found 3.* header"),
        ("c.tsv", "\n", "no translated sentence pairs"),
        ("c.docx", "", r"\.tsv, \.tmx"),
        ("c.po", PO, "translations into pl_PL"),
        ("c.po", 'msgid "a"\nnonsense\n', "line 2"),
        ("c.mo", b"\x01\x02", "not a valid gettext catalogue"),
        ("c.tmx", "<tmx>\n<body>", "line 2: not well-formed"),
    ],
)
def test_refusals(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path, name, content, "en", "de")


def test_published_files(shared):
    assert len(read_corpus(shared / "formats/tico19.en-zh.tmx", "en", "zh")[1]) == 3071
    assert ("Document Viewer", "दस्तावेज़ दर्शक") in zip(
        *read_corpus(shared / "formats/evince.hi.po", "en", "hi"), strict=True
    )
