"""moses.ini, tables, ARPA and n-best files give a result or a clear error, however they are damaged."""

import gzip
import io
import math
import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from program import refusal, run
from toy import parse_nbest, run_decode

from moses_ext.decoders.command import decode
from moses_ext.errors import InputError
from moses_ext.ini.parsing import MosesIni
from tuning import TuningError, read_nbest

FILES = {
    "phrase.ini": """[mapping]
0 T 0
[distortion-limit]
6
[feature]
UnknownWordPenalty
WordPenalty
PhraseDictionaryMemory name=TM0 num-features=2 path=phrases
LexicalReordering name=LR0 num-features=6 type=wbe-msd-bidirectional-fe-allff path=turns
Distortion
KENLM name=LM0 path=arpa order=2
[weight]
UnknownWordPenalty0= 1
WordPenalty0= -1
TM0= 0.2 0.25
LR0= 0.3 0.3 0.3 0.3 0.3 0.3
Distortion0= 0.3
LM0= 0.5
""",
    "chart.ini": """[search-algorithm]
3
[mapping]
0 T 0
1 T 1
[max-chart-span]
20
1000
[feature]
UnknownWordPenalty
PhraseDictionaryMemory name=TM0 num-features=1 path=rules
PhraseDictionaryMemory name=TM1 num-features=1 path=glue
KENLM name=LM0 path=arpa order=2
[weight]
UnknownWordPenalty0= 1
TM0= 0.2
TM1= 1
LM0= 0.5
""",
    "phrases": "a ||| x ||| 0.5 0.25 ||| 0-0\na b ||| y x ||| 0.6 1e-05 ||| 0-1 1-0\nb ||| y ||| 0.9 0.7 ||| 0-0\n",
    "turns": "a ||| x ||| 0.6 0.2 0.2 0.5 0.3 0.2\nb ||| y ||| 0.1 0.8 0.1 0.2 0.7 0.1\n",
    "rules": "a [X] ||| x [X] ||| 0.5 ||| 0-0\n[X][X] b [X] ||| y [X][X] [X] ||| 0.6 ||| 0-1 1-0\n",
    "glue": """<s> [X] ||| <s> [S] ||| 1 ||| 0-0
[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 1-1
[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| 2.718 ||| 0-0 1-1
""",
    "arpa": """\\data\\
ngram 1=5
ngram 2=2

\\1-grams:
-2\t<unk>\t0
0\t<s>\t-0.3
-1\t</s>\t0
-0.7\tx\t-0.2
-0.8\ty\t-0.1

\\2-grams:
-0.1\t<s> y
-0.2\ty x

\\end\\
""",
}
NBEST = """0 ||| a b ||| LM0= -1 TM0= -2 -3 ||| -1
0 ||| c ||| LM0= -2 TM0= 0 0 W_c= 1 ||| -2
1 |||  ||| LM0= 0 TM0= 0 0 ||| 0
"""
SOURCE = "a b\nb c a\n"
PIECES = [
    "",
    *"\n \t\r\x00\xa0=#-|[\\é²٣",
    *"||| nan inf -inf -1 0 7 1e39 1e999 99999999999 0-9 [X] [X][X] <s> name=".split(),
]


@st.composite
def damaged(draw, text):
    """Up to two words are replaced, by junk or by another word, and the end may be cut off."""
    words = re.split(r"([\s=])", text)
    for _ in range(draw(st.integers(1, 2))):
        words[draw(st.integers(0, len(words) - 1))] = draw(st.sampled_from(PIECES) | st.sampled_from(words))
    return "".join(words)[: draw(st.sampled_from([None] * 4) | st.integers(0, 5 * len(text)))]


def ini_for(name):
    return "chart.ini" if name in ("chart.ini", "rules", "glue") else "phrase.ini"


def flags_for(name):
    return ["-f", ini_for(name), "-threads", "1", "-n-best-list", "-", "5"]


def write_files(changed):
    for name, content in (FILES | changed).items():
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("system")


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=40)
@given(data=st.data())
def test_a_damaged_system_decodes_or_is_refused(folder, name, data):
    with chdir(folder):
        write_files({name: data.draw(damaged(FILES[name]))})
        try:
            lists = parse_nbest(run_decode(flags_for(name), SOURCE))
        except InputError as error:
            assert re.search("|".join([*FILES, "Cannot read"]), str(error))
            return
    assert list(lists) == [0, 1]
    assert all(
        math.isfinite(value) for own in lists.values() for _, values, total, _ in own for value in [*values, total]
    )


@given(damaged(FILES["phrase.ini"]))
def test_an_ini_reads_back_as_it_was_written(text):
    try:
        ini = MosesIni.parse(text.split("\n"))
    except InputError:
        return
    assert MosesIni.parse(ini.text().split("\n")) == ini


@settings(max_examples=100)
@given(text=damaged(NBEST))
def test_a_damaged_nbest_file_is_read_whole_or_refused_with_its_line(folder, text):
    (folder / "nbest").write_bytes(text.encode())
    try:
        lists = list(read_nbest(folder / "nbest"))
    except TuningError as error:
        assert re.search(r"nbest(, line \d+:|: its lines end in CR)", str(error))
        return
    assert sum(map(len, lists)) == sum(bool(line.strip()) for line in text.split("\n"))
    assert all(np.isfinite(own.features).all() for own in lists)


@pytest.mark.parametrize("name", FILES)
def test_a_file_saved_on_windows_or_gzipped_decodes_alike(save, name):
    write_files({})
    clean = run_decode(flags_for(name), SOURCE)
    assert parse_nbest(clean)[0][0][0] in ("y x", "x y")
    text = FILES[name]
    for content in ["\ufeff" + text.replace("\n", " \r\n"), text[:-1], f"\n{text} \n\n", gzip.compress(text.encode())]:
        write_files({name: content})
        assert run_decode(flags_for(name), SOURCE) == clean


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("phrase.ini", "LM0= 0.5", "LM0= 1e39", "phrase.ini, line 18: 1e39 is too large"),
        ("phrase.ini", "path=turns", "path=", "phrase.ini, line 9: path= names no file"),
        ("phrases", "0.9 0.7", "0.9", "phrases, line 3: found 1 scores"),
        ("phrases", "0.9", "0,9", "phrases, line 3: '0,9' is not a number"),
        ("phrases", "0.9", "-0.1", "phrases, line 3: the score -0.1 has no logarithm"),
        ("turns", "0.7 0.1", "0.7 0.1\0", "turns, line 2: a NUL byte"),
        ("rules", "0-1 1-0", "1-0", "rules, line 2: the links do not pair"),
        ("arpa", "\\end\\", "", "arpa: the language model is cut short"),
        ("arpa", "-0.2\ty x\n", "", "announces 2 2-grams, but 1 follow"),
    ],
)
def test_refusals(save, name, old, new, message):
    write_files({name: FILES[name].replace(old, new)})
    assert message in refusal("decode", *flags_for(name), stdin=SOURCE)


@pytest.mark.parametrize(
    ("changed", "warning"),
    [
        ({}, ""),
        ({"phrases": ""}, "Warning: phrases is empty, so TM0 has no entries."),
        ({"phrase.ini": FILES["phrase.ini"].replace("LM0= 0.5", "")}, "Warning: phrase.ini has no weights for LM0."),
    ],
)
def test_what_moses_accepts_but_nobody_means_is_pointed_out(save, changed, warning):
    write_files(changed)
    done = run("-q", "decode", *flags_for("phrases"), stdin=SOURCE)
    assert done.status == 0 and warning in done.err and bool(done.err) == bool(warning)


@pytest.mark.parametrize("name", ["phrase.ini", "input", "phrases", "turns.gz", "arpa", "link"])
def test_an_nbest_list_does_not_replace_a_file_that_is_read(save, name):
    write_files({"input": SOURCE, "turns.gz": gzip.compress(FILES["turns"].encode())})
    Path("turns").unlink()
    Path("link").symlink_to("arpa")
    before = Path(name).read_bytes()
    assert "one of the inputs" in refusal("decode", "-f", "phrase.ini", "-i", "input", "-n-best-list", name, 5)
    assert Path(name).read_bytes() == before


def test_an_nbest_list_does_not_replace_the_file_behind_standard_input(save):
    write_files({"input": SOURCE})
    with Path("input").open("rb") as stdin, pytest.raises(InputError, match="one of the inputs"):
        decode(["-f", "phrase.ini", "-n-best-list", "input", "5"], stdin, io.BytesIO())
    assert Path("input").read_text() == SOURCE


def test_an_nbest_list_does_not_replace_a_sentences_table(save):
    ini = FILES["phrase.ini"].replace("Memory ", "MemoryPerSentence ").replace("path=phrases", "path=./")
    write_files({"phrase.ini": ini, "0.txt": FILES["phrases"]})
    assert "one of the inputs" in refusal("decode", "-f", "phrase.ini", "-n-best-list", "0.txt", 5, stdin="a\n")


def test_an_nbest_list_replaces_an_earlier_one_beside_the_table(save):
    write_files({"phrases.nbest": "old"})
    assert run("decode", "-f", "phrase.ini", "-n-best-list", "phrases.nbest", 1, stdin=SOURCE).status == 0
    assert list(parse_nbest(Path("phrases.nbest").read_text())) == [0, 1]
