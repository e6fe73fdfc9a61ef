import polib
import pytest

from moses_ext.errors import InputError
from moses_ext.text.corpus import read_corpus


def catalogue(message, translation, language=""):
    return f'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "{message}"\nmsgstr "{translation}"\n'


@pytest.fixture
def read(tmp_path):
    def read(files, src_lang="en", tgt_lang="de"):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(zip(*read_corpus(tmp_path, src_lang, tgt_lang), strict=True))

    return read


PROJECT = {
    "README.txt": "No table",
    ".git/de.po": catalogue("hidden", "versteckt", "de"),
    "locale/de/LC_MESSAGES/a.po": catalogue("door", "Tür"),
    "locale/de/LC_MESSAGES/a.mo": polib.pofile(catalogue("door", "Tür")).to_binary(),
    "locale/de/LC_MESSAGES/b.mo": polib.pofile(catalogue("cat", "Katze")).to_binary(),
    "locale/en_GB/LC_MESSAGES/a.po": catalogue("color", "colour", "en_GB"),
    "locale/fr/LC_MESSAGES/a.po": catalogue("door", "porte", "fr"),
    "locale/it/LC_MESSAGES/a.po": "broken, and never opened",
    "po/de.po": catalogue("tree", "Baum"),
    "po/es.po": catalogue("tree", "árbol"),
    "po/messages.pot": catalogue("tree", ""),
}
GERMAN = [("door", "Tür"), ("cat", "Katze"), ("tree", "Baum")]


def test_a_project_gives_each_catalogue_of_the_language_once(read):
    assert read(PROJECT) == GERMAN
    assert read(PROJECT, "de", "en") == [pair[::-1] for pair in GERMAN]


def test_a_programs_other_tables_are_named_and_do_not_stop_it(read, caplog):
    tables = {"tests/faulty.csv": b"\x00\x01\x02", "tests/redirects.csv": "/old,/new\n"}
    assert read(PROJECT | tables) == [("/old", "/new"), *GERMAN]
    assert "faulty.csv, line 1" in caplog.text
    assert "redirects.csv is read too" in caplog.text


def test_an_unreadable_table_is_refused_in_any_other_folder(read):
    with pytest.raises(InputError, match=r"faulty\.csv, line 1"):
        read({"de.po": catalogue("door", "Tür"), "faulty.csv": b"\x00\x01\x02"})


def test_two_languages_that_both_translate_a_third_are_refused(read):
    with pytest.raises(InputError, match="catalogues for both de and fr"):
        read(PROJECT, "de", "fr")


def test_the_messages_need_not_be_english(read):
    files = {"de.po": catalogue("Tür", "Tür"), "en.po": catalogue("Tür", "door")}
    assert read(files) == [("door", "Tür")]


def test_a_catalogue_in_the_messages_own_language_never_stands_in_for_another(read):
    files = {"en.po": catalogue("door", "door"), "fr.po": catalogue("door", "porte")}
    for languages in [("en", "de"), ("de", "en")]:
        with pytest.raises(InputError, match="no translated sentence pairs"):
            read(files, *languages)


def test_variants_of_a_language_are_not_mixed(read, caplog):
    files = {"a.po": catalogue("book", "书", "zh_Hans"), "b.po": catalogue("book", "書", "zh_Hant")}
    assert read(files, "en", "zh-Hant") == [("book", "書")]
    assert "left out 1 in zh-hans" in caplog.text
    with pytest.raises(InputError, match="into zh-hans, zh-hant"):
        read(files, "en", "zh")


def test_a_file_without_a_language_counts_only_where_there_is_no_other(read, caplog):
    assert read({"first.po": catalogue("door", "Tür")}) == [("door", "Tür")]
    assert read({"de.po": catalogue("cat", "Katze"), "fr.po": catalogue("cat", "chat")}) == [("cat", "Katze")]
    assert "first.po, which states no language" in caplog.text


def test_formats_may_be_mixed(read):
    memory = '<tmx><tu><tuv lang="en"><seg>a</seg></tuv><tuv lang="{}"><seg>b</seg></tuv></tu></tmx>'
    xliff = "<xliff><file><trans-unit><source>e</source><target>f</target></trans-unit></file></xliff>"
    files = {"1.tmx": memory.format("de"), "2.tmx": memory.format("fr"), "3.csv": "c,d\n", "app.de.xlf": xliff}
    assert read(files) == [("a", "b"), ("c", "d"), ("e", "f")]


@pytest.mark.parametrize(
    ("files", "message"),
    [({"notes.txt": ""}, "holds no .po"), ({"fr.po": catalogue("a", "b")}, "into fr, not between en and de")],
)
def test_a_folder_without_the_languages_is_refused(read, files, message):
    with pytest.raises(InputError, match=message):
        read(files)
