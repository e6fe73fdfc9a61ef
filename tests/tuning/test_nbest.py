import bz2
import gzip
import lzma

import numpy as np
import pytest

from tuning import NbestList, TuningError, column_names, format_nbest, read_nbest

CLEAN = (
    "0 ||| a b  ||| LM0= -1.5 TM0= -2 -3 ||| -0.5\n"
    "0 ||| a  ||| LM0= -2.5 TM0= -1 0 ||| -100.75\n"
    "1 |||  ||| LM0= 0 TM0= 0 0 ||| 0\n"
)


def read(tmp_path, content, name="lists", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_nbest(tmp_path / name, **options))


def written(lists):
    return "".join(format_nbest(id, nbest) for id, nbest in enumerate(lists))


def test_values_and_names(tmp_path):
    first, second = read(tmp_path, CLEAN)
    assert first.names == ("LM0", *column_names("TM0", 2)) == ("LM0", "TM0_0", "TM0_1")
    assert (first.hypotheses, second.hypotheses) == (["a b", "a"], [""])
    assert first.features.tolist() == [[-1.5, -2, -3], [-2.5, -1, 0]]
    assert first.totals.tolist() == [-0.5, -100.75]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean", CLEAN),
        ("lists.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("gzip-by-another-name", gzip.compress(CLEAN.encode(), mtime=0)),
        ("lists.bz2", bz2.compress(CLEAN.encode())),
        ("lists.xz", lzma.compress(CLEAN.encode())),
        ("unzipped.gz", CLEAN),
        ("windows", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("no-last-newline", CLEAN.rstrip()),
        ("blank-lines", CLEAN.replace("\n", "\n\n")),
        ("tight", CLEAN.replace(" ||| ", "|||")),
        ("wide", CLEAN.replace(" ", " \t")),
        ("more-fields", CLEAN.replace("\n", " ||| 0=0 ||| 0-0\n")),
        ("segmented", CLEAN.replace("a ", "a |0-1| ")),
        ("old-labels", CLEAN.replace("=", ":")),
        ("joined-values", CLEAN.replace("LM0= ", "LM0=")),
    ],
)
def test_other_spellings_give_the_same_lists(tmp_path, name, content):
    assert written(read(tmp_path, content, name)) == CLEAN


@pytest.mark.parametrize(
    "between",
    [
        ("0-0 1-1 |||", "0-0 |||", " |||"),
        ("0.9,1e-05 0.2,0.8 |||", "0.5,0.5 |||", "1 |||"),
        ("WordScores= -0.1 -0.2 -0.3 |||", "WordScores= -0.1 -inf |||", "WordScores= |||"),
        ("0-0 1-1 ||| WordScores= -0.1 -0.2 |||", "0-0 ||| WordScores= -0.1 |||", " ||| WordScores= -2 |||"),
        ("WordScores= -0.1 -0.2 -0.3", "WordScores= -0.1 -0.2", "WordScores= -0.1"),
    ],
    ids=["links", "soft links", "word scores", "both", "among the features"],
)
def test_what_marian_puts_before_the_features_is_skipped(tmp_path, between):
    assert written(read(tmp_path, CLEAN.replace("LM0=", "{} LM0=").format(*between))) == CLEAN


def test_lines_that_end_in_cr_alone_are_refused(tmp_path):
    with pytest.raises(TuningError, match="CR alone"):
        read(tmp_path, CLEAN.rstrip().replace("\n", "\r"))


def test_sparse_features_come_and_go(tmp_path):
    text = "0 ||| a  ||| LM0= -1 ||| 0\n0 ||| b  ||| LM0= -2 WT_b= 2 ||| -1\n1 ||| c  ||| LM0= -3 ||| 0\n"
    lists = read(tmp_path, text)
    assert lists[0].features.tolist() == [[-1, 0], [-2, 2]]
    assert (lists[0].sparse, lists[1].names) == ({"WT_b"}, ("LM0",))
    assert written(lists) == text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("-2.5", "nan"), "line 2: expected a finite number, found 'nan'"),
        (CLEAN.replace("-100.75", "-inf"), "line 2: expected a finite"),
        (CLEAN.replace("-2.5", "1e99"), "line 2: expected a finite"),
        (CLEAN.replace("-2.5", "-2,5"), "line 2: expected a finite"),
        (CLEAN.replace(" ", "\xa0"), "line 1: a no-break space"),
        (CLEAN[:-8], "line 3: expected 'id"),
        (CLEAN[:-2], "line 3: expected a finite"),
        (CLEAN.replace("-1 0", "-1"), "line 2: the features differ"),
        (CLEAN.replace("LM0= 0", "LM1= 0"), "line 3: the features differ"),
        (CLEAN.replace("LM0= 0", "LM0="), "line 3: feature LM0 has no value"),
        (CLEAN.replace("\n1", "\n2"), "line 3: id 2 does not fit the 2 references"),
        (CLEAN + CLEAN, "line 4: expected id 2, found 0"),
        (CLEAN.replace("\n1", "\n0"), "line 3: the file ends after 1 lists, but there are 2"),
        (CLEAN.encode().replace(b"a  |", b"\xff |"), "line 2: not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], r"line \d: damaged compressed"),
    ],
)
def test_bad_input_is_refused_with_file_and_line(tmp_path, content, message):
    with pytest.raises(TuningError, match=f"lists, {message}"):
        read(tmp_path, content, sentences=2)


@pytest.mark.parametrize("limit", ["nbest_files.MAX_ENTRIES", "lines.MAX_LINE_BYTES", "nbest_files.MAX_DENSE_FEATURES"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"tuning.{limit}", 1)
    with pytest.raises(TuningError, match=r"line 1: .*over 1 "):
        read(tmp_path, CLEAN)


def test_extra_features_follow_the_entries(tmp_path):
    extra = tmp_path / "extra"
    extra.write_text("1 2\n3 4\n5 6\n")
    first, second = read(tmp_path, CLEAN, extra=[("NMT", extra)])
    assert first.names[3:] == ("NMT_0", "NMT_1")
    assert (first.features[:, 3:].tolist(), second.features[:, 3:].tolist()) == ([[1, 2], [3, 4]], [[5, 6]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\n2\n", "extra ends after 2 lines"),
        ("1\n2\n3\n4\n", "extra, line 4"),
        ("1\nnan\n3\n", "extra, line 2"),
        ("1\n2\n3 4\n", "extra, line 3"),
    ],
)
def test_extra_features_that_do_not_fit(tmp_path, content, message):
    (tmp_path / "extra").write_text(content)
    with pytest.raises(TuningError, match=message):
        read(tmp_path, CLEAN, extra=[("NMT", tmp_path / "extra")])


def test_added_columns_are_checked():
    nbest = NbestList(["a", "b"], np.zeros((2, 1)), np.zeros(2), ("LM0",))
    for names, values, message in [
        (["x"], [1], "2 x 1"),
        (["LM0"], [1, 2], "share"),
        (["x"], [1, np.nan], "x is"),
    ]:
        with pytest.raises(TuningError, match=message):
            nbest.with_features(names, values)


def test_writes_what_moses_wrote(shared):
    path = shared / "moses-reference/phrase/nbest.drop-unknown"
    expected = [line.rpartition(" |||")[0] for line in path.read_text().splitlines()]
    assert written(read_nbest(path)).splitlines() == expected
