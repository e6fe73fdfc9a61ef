import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moses_ext.errors import InputError
from moses_ext.text.escaping import escape, guard, unescape, unguard
from moses_ext.text.fixed.output import Detokeniser
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.text.fixed.words import clean
from moses_ext.text.splitting import split_long

PIECES = [
    *"&|<>[]'\" ;#.,%{}a1",
    "&amp;",
    "&lt;",
    "&#124;",
    "&#x7C;",
    "&#x26;",
    "amp;",
    "<s>",
    "%s",
    "नम",
    "中",
]
awkward_text = st.lists(st.sampled_from(PIECES)).map("".join)


@pytest.mark.parametrize(
    ("language", "line", "tokens"),
    [
        ("en", "Mr. Li didn’t pay $1,000.50 at 12:30...", "mr. li didn &apos;t pay $ 1,000.50 at 12:30 ..."),
        ("en", "No. 5 is here. No. Go", "no. 5 is here . no . go"),
        ("en", "a  b\x01\tc\u00a0d\re\u00adf", "a b c d ef"),
        ("en", "See https://a.org/B_(c)?d=1, or Me@x.org.", "see https://a.org/B_(c)?d=1 , or Me@x.org ."),
        ("en", "Hi %(Name)s: %Y, %1$d, {Id} {{ x }}", "hi %(Name)s : %Y , %1$d , {Id} {{␣x␣}}"),
        ("en", "a 5%increase", "a 5 % increase"),
        ("en", "<s> <unk> </s> a ||| b", "&lt;s&gt; &lt;unk&gt; &lt;/s&gt; a &#124;&#124;&#124; b"),
        ("fr", "L'eau", "l&apos; eau"),
        ("hi", "नमस्ते, दुनिया।", "नमस्ते , दुनिया ।"),
        ("si", "ක්\u200dර می\u200cخواهم", "ක්\u200dර می\u200cخواهم"),
        ("zh-CN", "我喜欢Python编程。", "我 喜欢 python 编程 。"),
    ],
)
def test_tokens(language, line, tokens):
    assert Tokeniser(language).tokenise(line).tokens == tokens.split(" ")


def test_either_normal_form_gives_the_same_tokens():
    line = "\u095bमीन \u0929ा é"
    forms = [line, unicodedata.normalize("NFD", line), unicodedata.normalize("NFC", line)]
    assert len(set(forms)) == 3
    assert len({tuple(Tokeniser("hi").tokenise(form).tokens) for form in forms}) == 1


@pytest.mark.parametrize(
    "line",
    [
        "See [] and ((( x",
        "Use a|b, a | b, [x], <seg>, <s> and a ||| b",
        "R&D &amp; a < b",
        "ක්\u200dර",
        "DOTMULTI",
        "",
    ],
)
def test_copied_text_comes_through_intact(line):
    source = Tokeniser("en").tokenise(line)
    assert Detokeniser("de").restore(source.tokens, source) == line


@given(awkward_text | st.text(), st.sampled_from(["en", "fr", "hi", "zh"]))
def test_tokens_are_safe_for_moses_and_lose_nothing(line, language):
    source = Tokeniser(language).tokenise(line)
    assert " ".join(source.tokens).split() == source.tokens
    assert not set("".join(source.tokens)) & set("|[]<>")
    assert Detokeniser(language).restore(source.cased, source).casefold() == clean(line).casefold()


@given(awkward_text)
def test_escaping_is_undone_exactly_once(text):
    assert unescape(escape(text)) == text
    assert unguard(guard(text)) == text
    assert not set(guard(text)) & set("|[]<>")


def test_tokenised_text_is_used_as_it_is():
    source = Tokeniser("en", tokenized=True).tokenise("Don't\t &#91;a&#93; [a] b\u00a0c\x01 \x02")
    assert source.tokens == ["Don't", "&#91;a&#93;", "&#x5B;a&#x5D;", "b\u00a0c", "\ufffd"]
    assert Detokeniser("de", tokenized=True).restore(source.tokens[2::-1], source) == "[a] &#91;a&#93; Don't"


def test_moses_compatible_tokens_are_moses_own():
    tokens = Tokeniser("en", moses_compatible=True).tokenise("Use %s, a_b|c at 12:30").tokens
    assert " ".join(tokens) == "use % s , a _ b &#124; c at 12 : 30"


def test_a_truecasing_model(tmp_path):
    model = tmp_path / "truecase-model"
    model.write_text("the (9/10) The (1)\nParis (3/3)\n")
    tokens = Tokeniser("en", truecase_model=model).tokenise('"The paris of The Zorg. THE').tokens
    assert " ".join(tokens) == "&quot; the Paris of The Zorg . the"
    model.write_text("just some text\n")
    with pytest.raises(InputError, match="line 1: not a Moses truecasing model"):
        Tokeniser("en", truecase_model=model)


def test_a_script_without_a_main_guard_tokenises_in_several_processes(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "from moses_ext.text import batches\n"
        "from moses_ext.text.fixed import output, tokenising\n"
        "source = tokenising.Tokeniser('en', tokenized=True).tokenise('a b')\n"
        "output.Detokeniser('de', tokenized=True).restore(source.tokens, source)\n"
        "batches._BATCH_LINES = batches._LINES_PER_WORKER = 3\n"
        "done = tokenising.Tokeniser('en').tokenise_all([f'Line {n}!' for n in range(20)], threads=2)\n"
        "print([line.tokens for line in done] == [['line', str(n), '!'] for n in range(20)])\n"
        "print('sacremoses' in sys.modules)\n"
    )
    result = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("True\nFalse\n", "")


@pytest.mark.parametrize(
    ("line", "pieces"),
    [
        ("", [""]),
        ("a b c d e f", ["a b c d e f"]),
        ("a b . c , d e f", ["a b .", "c , d e f"]),
        ("a b , c d e f", ["a b ,", "c d e f"]),
        ("( a b . ) c d e", ["( a b . )", "c d e"]),
        ("a b c d e f g", ["a b c d e f", "g"]),
    ],
)
def test_long_lines_are_cut_at_the_strongest_punctuation(line, pieces):
    assert [" ".join(piece) for piece in split_long(line.split(), 6)] == pieces


@given(st.lists(st.sampled_from("a.,)")), st.integers(1, 9))
def test_pieces_fit_and_join_up(tokens, limit):
    pieces = split_long(tokens, limit)
    assert [token for piece in pieces for token in piece] == tokens
    assert max(map(len, pieces)) <= limit
