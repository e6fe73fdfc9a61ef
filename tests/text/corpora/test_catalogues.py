import shutil
import subprocess

import polib
import pytest

from moses_ext.errors import InputError
from moses_ext.text.corpus import read_corpus, read_corpus_files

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
PAIRS = [('Open "it" now', "Otwórz"), ("one file", "plik"), ("%d files", "%d plików")]
HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset={}\\n"\n\n'
UTF8 = HEADER.format("UTF-8")
SPELLINGS = {
    "tight comments": (UTF8 + '#a note\n#:a.c:3\n#-x\n#.x\nmsgid "a"\nmsgstr "Tür"\n', "Tür"),
    "a comment at the end": (UTF8 + 'msgid "a"\nmsgstr "Tür" # sic\n# the end\n', "Tür"),
    "tight fuzzy": (UTF8 + '#,c-format,fuzzy\nmsgid "b"\nmsgstr "c"\nmsgid "a"\nmsgstr "Tür"\n', "Tür"),
    "fuzzy obsolete": (UTF8 + '#, fuzzy\n#~ msgid "b"\n#~ msgstr "c"\n\nmsgid "a"\nmsgstr "Tür"\n', "Tür"),
    "octal": (UTF8 + r'msgid "a" msgstr "T\303\274r"', "Tür"),
    "octal in two strings": (UTF8 + 'msgid "a"\nmsgstr "T\\303"\n"\\274r"', "Tür"),
    "hexadecimal": (UTF8 + r'msgid "a" msgstr "K\x61tze"', "Katze"),
    "backslashes": (UTF8 + r'msgid "a" msgstr "C:\\303\\new \"#\""', r'C:\303\new "#"'),
    "free layout": (UTF8 + 'msgid"a"\n  msgstr\n\t"T" "ü"\n\n"r"', "Tür"),
    "a continued line": (UTF8 + 'msgid "a"\nmsgstr "T\\\nür"', "Tür"),
    "latin-1": ((HEADER.format("ISO-8859-1") + r'msgid "a" msgstr "Tür \344"').encode("latin-1"), "Tür ä"),
    "shift jis": ((HEADER.format("SHIFT_JIS") + 'msgid "a"\nmsgstr "表"').encode("shift_jis"), "表"),
}
BROKEN = {
    "cut in a string": ('msgid "a"\nmsgstr "Die Tür ist', "line 5: .*cut short"),
    "cut in a later string": ('msgid "a"\nmsgstr ""\n"Die Tür "\n"ist \\"', "line 7: .*cut short"),
    "cut in a keyword": ('msgid "a"\nmsgstr "b"\n\nmsg', "line 7: .*cut short"),
    "cut before msgstr": ('msgid "a"\nmsgstr "b"\n\nmsgid "c"\n', "line 7: .*cut short"),
    "no msgstr": ('msgid "a"\n\n# note\nmsgid "b"\nmsgstr "c"\n', "line 7: this keyword is out of place"),
    "nonsense": ('msgid "a"\nnonsense\n', "line 5: expected a keyword"),
    "unknown escape": (r'msgid "a" msgstr "C:\data"', r"line 4: gettext has no escape \\d"),
}


def test_both_directions_and_as_saved_on_windows(read):
    assert read("c.po", PO, "en", "pl") == PAIRS
    assert read("c.po", PO, "pl", "en") == [pair[::-1] for pair in PAIRS]
    windows = "\ufeff" + PO.replace("\n", "\r\n").replace("one file", "one\u2028file")
    assert read("c.po", windows, "en", "pl") == PAIRS


def test_pairs_keep_the_line_of_their_entry(tmp_path):
    (tmp_path / "c.po").write_bytes(PO.encode())
    assert list(read_corpus_files(tmp_path / "c.po", "en", "pl")[0].places.numbers) == [6, 18, 18]


@pytest.mark.parametrize(("content", "translation"), SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_that_gettext_allows(read, content, translation):
    assert read("c.po", content) == [("a", translation)]


@pytest.mark.parametrize(("content", "message"), BROKEN.values(), ids=BROKEN)
def test_what_gettext_refuses(read, content, message):
    with pytest.raises(InputError, match=f"c.po, {message}"):
        read("c.po", UTF8 + content)


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext's msgfmt is not installed")
def test_msgfmt_agrees(read):
    def compiled(content):
        source = content.encode() if isinstance(content, str) else content
        return subprocess.run(["msgfmt", "-o", "-", "-"], input=source, capture_output=True)

    for name, (content, translation) in SPELLINGS.items():
        assert read("c.mo", compiled(content).stdout) == [("a", translation)], name
    for name, (content, _) in BROKEN.items():
        assert compiled(UTF8 + content).returncode, name


def test_a_translation_that_is_cut_between_its_lines_is_left_out(read, caplog):
    start = f'msgid "a"\nmsgstr "b"\nmsgid "{"word " * 20}end"\nmsgstr ""\n"{"Wort " * 14}"\n'
    assert len(read("c.po", f'{start}"Ende"\n')) == 2
    assert read("c.po", start) == [("a", "b")]
    assert "line 3: left out the last entry" in caplog.text


def test_a_compiled_catalogue_is_read_whole_or_not_at_all(read):
    content = polib.pofile(PO).to_binary()
    assert sorted(read("c.mo", content, "en", "pl")) == sorted(PAIRS)
    for length in [*range(0, len(content), 7), len(content) - 1]:
        with pytest.raises(InputError, match=r"c\.mo is not a valid gettext catalogue"):
            read("c.mo", content[:length], "en", "pl")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PO, "translations into pl_PL, not between en and de"),
        ("# only a comment\n", "no translated sentence pairs"),
        (UTF8 + r'msgid "a" msgstr "T\374r"', "line 4: the escapes in this string are not valid UTF-8"),
        (HEADER.format("ISO-8859-1") + 'msgid "a"\nmsgstr "Tür"\n', "saved as UTF-8, but its header says ISO-8859-1"),
        (HEADER.format("base64"), "the charset base64 cannot be read"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=f"c.po.*{message}"):
        read("c.po", content)


def test_a_published_catalogue(shared):
    pairs = zip(*read_corpus(shared / "formats/evince.hi.po", "en", "hi"), strict=True)
    assert ("Document Viewer", "दस्तावेज़ दर्शक") in pairs
