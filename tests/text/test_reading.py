import bz2
import gzip
import io
import lzma
import os

import pytest

from moses_ext.errors import InputError
from moses_ext.text.corpus import read_text_files
from moses_ext.text.languages import choose_code, normalise_language
from moses_ext.text.limits import MAX_LINE_BYTES, MAX_TOKEN_CHARS, check_token_lengths
from moses_ext.text.reading import read_lines, stream_lines

CLEAN = "één\n\ntwee\n".encode()
BOM = b"\xef\xbb\xbf"


def saved(folder, content, name="text.txt"):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        BOM + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN[:-1],
        gzip.compress(BOM + CLEAN, mtime=0),
        bz2.compress(CLEAN),
        lzma.compress(CLEAN),
    ],
    ids=["clean", "bom", "crlf", "no last newline", "gzip", "bz2", "xz"],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read_lines(saved(tmp_path, content)) == ["één", "", "twee"]
    assert list(stream_lines(io.BytesIO(content), "input")) == ["één", "", "twee"]


@pytest.mark.parametrize("character", "\r\v\f\x1c\x85\u2028\u2029")
def test_only_a_line_feed_ends_a_line(tmp_path, character):
    assert read_lines(saved(tmp_path, f"a{character}b\n".encode())) == [f"a{character}b"]


@pytest.mark.parametrize("content", [b"", BOM])
def test_an_empty_file_has_no_lines(tmp_path, content):
    assert read_lines(saved(tmp_path, content)) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a  b\x01\nc \xff\n", "line 2: not valid UTF-8.*0xff"),
        ("hello\n".encode("utf-16"), "line 1: .*UTF-16"),
        ("hello\n".encode("utf-16-le"), "line 1: .*UTF-16"),
        (b"one\rtwo\r", "end in CR alone"),
        (b"a\rb\rc", "end in CR alone"),
        (b"a\r" * MAX_LINE_BYTES + b"b", "end in CR alone"),
        (gzip.compress(CLEAN, mtime=0)[:-6], "cut short"),
        (gzip.compress(CLEAN, mtime=0)[:10] + b"\xff" * 30, "damaged"),
        (bz2.compress(CLEAN)[:-6], "cut short"),
        (lzma.compress(CLEAN)[:20] + b"\xff" * 30, "damaged"),
        (b"a\n" + b"b" * (MAX_LINE_BYTES + 1), "line 2: longer than the limit"),
    ],
    ids=[
        "utf-8",
        "utf-16",
        "utf-16 without bom",
        "cr",
        "no last cr",
        "long cr",
        "cut gzip",
        "bad gzip",
        "bz2",
        "xz",
        "long",
    ],
)
def test_refusals_name_file_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"text.txt.*{message}"):
        read_lines(saved(tmp_path, content))


def test_compression_is_told_by_content_not_by_name(tmp_path):
    assert read_lines(saved(tmp_path, b"plain\n", "text.gz")) == ["plain"]


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.en: No such file"):
        read_lines(tmp_path / "nowhere.en")


def test_unequal_files_are_both_named_with_their_counts(tmp_path):
    with pytest.raises(InputError, match=r"out has 2, .*ref has 3"):
        read_text_files(saved(tmp_path, b"a\nb\n", "out"), saved(tmp_path, b"a\nb\nc\n", "ref"))


def test_surplus_blank_lines_at_the_end_are_dropped(tmp_path):
    padded = saved(tmp_path, b"a\n\nc\n \n\n", "padded")
    pairs = read_text_files(padded, saved(tmp_path, b"x\ny\nz"))
    assert (pairs.source, pairs.target) == (["a", "", "c"], ["x", "y", "z"])


def test_a_line_on_an_open_pipe_is_given_at_once():
    reading, writing = os.pipe()
    os.set_blocking(reading, False)  # reading ahead would then see an end of input, not hang
    with os.fdopen(reading, "rb") as pipe, os.fdopen(writing, "wb", buffering=0) as feed:
        lines = stream_lines(pipe, "input")
        for text in ["", "second"]:
            feed.write(f"{text}\n".encode())
            assert next(lines) == text


def test_the_token_limit():
    check_token_lengths(["a" * MAX_TOKEN_CHARS], "input", 1)
    with pytest.raises(InputError, match=r"input, line 7: .*1,001 characters"):
        check_token_lengths(["b", "a" * (MAX_TOKEN_CHARS + 1)], "input", 7)


@pytest.mark.parametrize(
    ("typed", "code"),
    [("EN", "en"), (" zh-CN", "zh"), ("cs_CZ", "cs"), ("deu", "de"), ("Hindi", "hi"), ("liv", "liv")],
)
def test_language_codes(typed, code):
    assert normalise_language(typed) == code


def test_what_names_no_language_or_several():
    with pytest.raises(InputError, match="not a language code"):
        normalise_language("train.en")
    assert choose_code("zh-tw", ["zh_CN", "zh_TW"], "Texts") == "zh_TW"
    with pytest.raises(InputError, match="zh_CN, zh_TW"):
        choose_code("zh", ["zh_CN", "zh_TW"], "Texts")
