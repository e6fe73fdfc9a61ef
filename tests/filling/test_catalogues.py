"""`fill` on gettext catalogues."""

import shutil
import subprocess

import polib
import pytest
from program import output, refusal
from software import write_catalogue

import moses_ext
from moses_ext.filling.format_strings import syntax_of

HEADER = r"""msgid ""
msgstr ""
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"
"""
TRANSLATED = """
#   A translator's   remark
#, c-format
msgid   "Open file"
msgstr "Auf"  "machen"

#, fuzzy
#| msgid "Old"
msgid "Copy page"
msgstr "Alt"

#, fuzzy
#~ msgid "Gone"
#~ msgstr ""
"""
UNTRANSLATED = r"""
#: main.c:3
#| msgid "Earlier"
msgid "Please copy the note."
msgstr ""

msgctxt "permission"
msgid "May"
msgstr ""

#, c-format
msgid "%s of %d"
msgstr ""

#, python-format
msgid "%d of %s"
msgstr ""

#, c-format
msgid "Print %'5.2f%% of the %<PRIu64> table"
msgstr ""

#, python-brace-format
msgid "Open {user.names[0]!r:>{width}} in {{this}} list"
msgstr ""

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "Genau %d"
msgstr[1] ""

msgid ""
"\n"
"Save \"page\"\n"
"\n"
"\tDelete row\n"
msgstr ""

msgid "translator-credits"
msgstr ""
"""
TEMPLATE_HEADER = r"""#, fuzzy
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"
"""
RUSSIAN = "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);"


@pytest.fixture
def fill(software, tmp_path):
    def fill(content, name="in.po", model=software):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        output("fill", model.folder, tmp_path / name, "--out", tmp_path / "out.po")
        return tmp_path / "out.po"

    return fill


def test_what_is_translated_keeps_every_byte(fill):
    assert fill(HEADER + TRANSLATED + UNTRANSLATED).read_text().startswith(HEADER + TRANSLATED)
    assert fill(HEADER + TRANSLATED).read_text() == HEADER + TRANSLATED


def test_gaps_are_filled_and_marked(fill):
    entries = {entry.msgid: entry for entry in polib.pofile(str(fill(HEADER + UNTRANSLATED)))}
    assert [msgid for msgid, entry in entries.items() if not entry.fuzzy] == ["translator-credits"]
    assert entries["Please copy the note."].msgstr == "Bitte die Notiz kopieren."
    assert entries["Please copy the note."].previous_msgid == "Earlier"
    assert (entries["May"].msgstr, entries["%s of %d"].msgstr) == ("Darf", "%2$d: davon %1$s")
    assert entries["%d file"].msgstr_plural == {0: "Genau %d", 1: "%d Dateien"}
    assert entries["%d file"].flags == ["fuzzy", "c-format"]
    assert entries['\nSave "page"\n\n\tDelete row\n'].msgstr.endswith("\n\n\tZeile löschen\n")
    for entry in entries.values():
        assert not entry.msgstr or syntax_of(entry.flags).allows(entry.msgid, entry.msgstr)


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext's msgfmt is not installed")
@pytest.mark.parametrize("header", [HEADER, TEMPLATE_HEADER, ""])
def test_msgfmt_accepts_every_entry(fill, header):
    filled = fill(header + UNTRANSLATED, "in.pot")
    checked = subprocess.run(["msgfmt", "-c", "--use-fuzzy", "-o", "-", filled], capture_output=True, check=False)
    assert checked.returncode == 0, checked.stderr.decode()


def test_a_template_gets_its_language_charset_and_plurals(fill):
    catalogue = polib.pofile(str(fill(TEMPLATE_HEADER + UNTRANSLATED, "in.pot")))
    assert list(catalogue.metadata.values()) == ["de", "text/plain; charset=UTF-8", "nplurals=2; plural=(n != 1);"]
    assert not catalogue.metadata_is_fuzzy


def test_windows_line_ends_stay_and_a_byte_order_mark_goes(fill):
    clean = fill(HEADER + UNTRANSLATED).read_bytes()
    saved = "\ufeff" + (HEADER + UNTRANSLATED).rstrip().replace("\n", "\r\n")
    assert fill(saved).read_bytes() == clean.replace(b"\n", b"\r\n")


def test_an_old_charset_stays_unless_it_lacks_a_letter(fill):
    latin = HEADER.replace("UTF-8", "ISO-8859-1") + '\nmsgid "Delete row"\nmsgstr ""\n'
    assert "Zeile löschen".encode("latin-1") in fill(latin).read_bytes()
    filled = fill(
        latin.replace("Delete row", "Sadly nobody here has ever managed to restore the file after such a crash")
    )
    assert "charset=UTF-8" in filled.read_text() and "„leider“" in filled.read_text()


def test_each_plural_form_gets_its_own_ending(fill, tmp_path):
    def plural(noun, verb, *forms):
        texts = dict(enumerate(f"{verb[1]} %d {form}" for form in forms))
        return {"msgid": f"{verb[0]} %d {noun}", "msgid_plural": f"{verb[0]} %d {noun}s", "msgstr_plural": texts}

    delete, show = ("Delete", "Удалить"), ("Show", "Показать")
    files, pages = ("file", "файл", "файла", "файлов"), ("page", "страницу", "страницы", "страниц")
    entries = [plural(noun, verb, *forms) for verb, (noun, *forms) in ((delete, files), (delete, pages), (show, pages))]
    catalogue = write_catalogue(tmp_path / "ru.po", entries, "ru", RUSSIAN)
    settings = moses_ext.TrainingSettings(context="none", lm_order=2)
    model = moses_ext.train(tmp_path / "ru", corpus=catalogue, src_lang="en", tgt_lang="ru", settings=settings)
    wanted = [("Delete %d page", "Delete %d pages"), ("Show one file", "Show %d files")]
    template = "".join(
        f'\n#, c-format\nmsgid "{one}"\nmsgid_plural "{more}"\nmsgstr[0] ""\nmsgstr[1] ""\n' for one, more in wanted
    )
    stored, new = polib.pofile(str(fill(TEMPLATE_HEADER + template, model=model)))
    assert stored.msgstr_plural == entries[1]["msgstr_plural"]
    assert new.msgstr_plural == plural("file", show, *files[1:])["msgstr_plural"]


@pytest.mark.parametrize(
    ("flag", "source", "translation", "expected"),
    [
        ("c-format", "%s in %d", "%2$d: %1$s", True),
        ("c-format", "%s in %d", "%d: %s", False),
        ("python-format", "%s in %d", "%2$d: %1$s", False),
        ("python-format", "%(a)s in %(b)d", "%(b)d %(a)s %(a)s", True),
        ("python-format", "Half of %s", "50 % von %s", False),
        ("python-brace-format", "{a} {b}", "{b} {a} }", False),
        ("qt-format", "%1 %2", "%2 %1", True),
        ("no-c-format", "50% off", "Halber Preis", True),
    ],
)
def test_directives_must_take_the_same_arguments(flag, source, translation, expected):
    assert syntax_of([flag]).allows(source, translation) is expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("in.po", HEADER.replace("Language: de", "Language: fr"), "a catalogue for fr"),
        ("in.po", HEADER + 'msgid "Cut', "in.po, line 6"),
        ("in.txt", "Open file", "neither a gettext catalogue"),
    ],
)
def test_a_wrong_file_is_refused_and_stays(software, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    assert message in refusal("fill", software.folder, tmp_path / name, "--out", tmp_path / name)
    assert (tmp_path / name).read_text() == text


def test_a_glossary_holds_here_too(software, tmp_path):
    (tmp_path / "terms.csv").write_text("note,Zettel\n")
    (tmp_path / "in.po").write_text(HEADER + UNTRANSLATED)
    assert moses_ext.fill(software, tmp_path / "in.po", tmp_path / "in.po", glossary=tmp_path / "terms.csv") == 8
    assert "Bitte die Zettel kopieren." in (tmp_path / "in.po").read_text()
