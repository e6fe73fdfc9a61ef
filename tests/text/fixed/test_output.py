import pytest

from moses_ext.errors import ModelError
from moses_ext.text.fixed.output import Detokeniser
from moses_ext.text.fixed.recasing import Recaser
from moses_ext.text.fixed.tokenising import Tokeniser

GERMAN = [
    "Der Hund sieht die Hand in Berlin .",
    "Wir essen das Essen , und der Hund will essen .",
    "Sie wollen essen .",
    "DER HUND IN BERLIN",
]


@pytest.fixture(scope="module")
def recaser():
    return Recaser.train(line.split() for line in GERMAN)


def restored(languages, source, tokens, recaser=None):
    src_lang, tgt_lang = languages.split("-")
    return Detokeniser(tgt_lang, recaser=recaser).restore(tokens.split(), Tokeniser(src_lang).tokenise(source))


@pytest.mark.parametrize(
    ("source", "tokens", "text"),
    [
        ("The dog. The hand!", "der hund . die hand !", "Der Hund. Die Hand!"),
        ("the dog", "der hund", "der Hund"),
        ("We eat the meal", "wir essen das essen", "Wir essen das Essen"),
        ("The iPhone of McCoy", "mccoy sieht das iphone", "McCoy sieht das iPhone"),
        ("In Berlin he sees", "der hund in berlin", "Der Hund in Berlin"),
        ("THE BIG DOG", "der hund", "DER HUND"),
        ("%s sees the dog", "der hund sieht %s", "Der Hund sieht %s"),
        ("Seen by %s", "%s sieht", "%s sieht"),
        ('"The dog"', "&quot; der hund &quot;", '"Der Hund"'),
    ],
)
def test_case(recaser, source, tokens, text):
    assert restored("en-de", source, tokens, recaser) == text


@pytest.mark.parametrize(
    ("languages", "source", "tokens", "text"),
    [
        ("hi-en", "यह है।", "it &apos;s the boys &apos; ( own ) 5 % .", "It's the boys' (own) 5%."),
        ("zh-en", "str是类型", "the type is str", "The type is str"),
        ("zh-en", "str是类型", "str is a type", "str is a type"),
        ("de-en", "Die Hand", "the hand", "The hand"),
        ("en-hi", "Hello.", "नमस्ते , दुनिया ।", "नमस्ते, दुनिया।"),
        ("en-zh", "Yes.", "我 在 2020 年 用 python 编程 ， 好 。", "我在2020年用 python 编程，好。"),
        ("en-de", "He said yes", "er sagt „ ja “ , » so «", "Er sagt „ja“, »so«"),
        ("en-fr", "Is it Paris?", "c&apos; est « à » paris ?", "C'est « à » Paris ?"),
        ("en-es", "Which file(s)?", "¿ qué archivo ( s ) ?", "¿Qué archivo(s)?"),
        ("en-es", "Yes | no", "sí &#124; nunca", "Sí | nunca"),
        ("en-es", "Cats+dogs", "gatos + perros", "Gatos+perros"),
        ("en-es", "A <b>red</b> car", "un coche &lt;b&gt; rojo &lt;/b&gt; .", "Un coche <b>rojo</b>."),
        ("en-es", "Type", "pon &amp; lt", "Pon & lt"),
    ],
)
def test_spacing(languages, source, tokens, text):
    assert restored(languages, source, tokens) == text


@pytest.mark.parametrize(
    ("source", "tokens", "text"),
    [
        ("Delete %(name)s now", "borrar %(count)s ya", "Borrar %(name)s ya"),
        ("Delete %(name)s now", "borrar ya", "Borrar %(name)s ya"),
        ("Delete now", "borrar %s ya", "Borrar ya"),
        ("Copy {a} to {B}", "en {B} copia {a}", "En {B} copia {a}"),
        ("See http://X.org/A", "", "http://X.org/A"),
        ("Give %s all %d files", "%d archivos para %s", "%s archivos para %d"),
        ("Give %1$s all %2$d files", "%2$d archivos para %1$s", "%2$d archivos para %1$s"),
        ("A <b>red</b> car", "un coche &lt;/b&gt; rojo &lt;b&gt;", "Un coche <b>rojo</b>"),
    ],
)
def test_the_output_has_exactly_the_placeholders_of_the_source(source, tokens, text):
    assert restored("en-es", source, tokens) == text


def test_a_saved_and_an_updated_recaser(recaser, tmp_path):
    recaser.save(tmp_path)
    loaded = Recaser.load(tmp_path)
    assert loaded.spelling(["das", "essen"], 1) == "Essen"
    assert loaded.spelling(["bonn"], 0) is None
    updated = loaded.updated([["Er", "mag", "Bonn"]])
    assert [updated.spelling([word], 0) for word in ["bonn", "berlin"]] == ["Bonn", "Berlin"]


@pytest.mark.parametrize(("content", "message"), [('{"format": 1, "sp', "damaged"), ('{"format": 99}', "later")])
def test_a_damaged_or_newer_recaser_is_refused_by_name(tmp_path, content, message):
    (tmp_path / "recaser.json").write_text(content)
    with pytest.raises(ModelError, match=f"recaser.json .*{message}"):
        Recaser.load(tmp_path)
