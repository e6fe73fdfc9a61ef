"""One line in gives one line out, whatever it holds; and what is beyond a limit is split or refused."""

import gzip
import io
import re
import shlex
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from program import output, refusal, run

import moses_ext
from moses_ext.text.limits import MAX_LINE_BYTES, MAX_SENTENCE_TOKENS, MAX_TOKEN_CHARS
from moses_ext.text.reading import stream_lines

AWKWARD = [
    *"\r\v\f\x1c\x85\u2028\u2029\ufeff\x00\t |[]<>&␣\u094d",
    "|||",
    "&#10;",
    "&#xA;",
    "<s>",
    "%s",
    " open ",
    "{}",
]
LINES = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8", exclude_characters="\n"), max_size=8).map(
    "".join
)


@pytest.fixture(scope="module", params=["model", "hierarchical", "tokenized"])
def translator(request):
    return moses_ext.Translator(request.getfixturevalue(request.param), moses_ext.DecoderOptions(threads=1), mbr=True)


@settings(max_examples=30)
@given(lines=st.lists(LINES, min_size=1, max_size=4))
def test_lines_never_shift(translator, lines):
    content = "".join(f"Hello\n{line}\n" for line in lines).encode()
    printed = "".join(f"{line}\n" for line in translator.translate(stream_lines(io.BytesIO(content), "input")))
    assert printed.split("\n")[:-1:2] == ["नमस्ते"] * len(lines)
    assert printed.count("\n") == 2 * len(lines)


def test_empty_lines_stay_and_gzip_is_read(model):
    assert output("translate", model, stdin=gzip.compress(b"\nHello\r\n \n\nHello")) == "\nनमस्ते\n\n\nनमस्ते\n"
    assert output("translate", model) == ""


def test_case_numbers_addresses_and_placeholders_come_through(model):
    kept = ["McKay", "1,234.50", "12:30", "https://Example.org/A?b=1&c=2", "Ann@example.org", "%(name)s", "{Count}"]
    assert sorted(output("translate", model, stdin=" ".join(["Hello", *kept])).split()) == sorted(["नमस्ते", *kept])


def test_a_long_line_is_split_and_stays_one_line(model):
    found = output("translate", model, stdin="The door is open. " * MAX_SENTENCE_TOKENS + "\nHello\n").splitlines()
    assert [found[0].count("खुला"), found[1:]] == [MAX_SENTENCE_TOKENS, ["नमस्ते"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"x" * (MAX_TOKEN_CHARS + 1), "line 2: the token .* 1,001 characters"),
        (b"x " * MAX_LINE_BYTES, "line 2: longer than the limit"),
        (b"caf\xe9", "line 2: not valid UTF-8"),
    ],
    ids=["token", "line", "encoding"],
)
def test_a_refused_line_is_named_and_nothing_takes_its_place(model, line, message):
    done = run("translate", model, stdin=b"Hello\n" + line + b"\nThe door is open.\n")
    assert done.status == 1 and re.search(f"standard input, {message}", done.err)
    assert done.out in ("", "नमस्ते\n")


@pytest.mark.parametrize("source", ["< input", "cat input |"], ids=["file", "pipe"])
def test_lines_before_an_unreadable_one_are_answered(model, tmp_path, source):
    (tmp_path / "input").write_bytes(b"Hello\n" * 20 + b"caf\xe9\nHello\n")
    command = shlex.join([sys.executable, "-P", "-m", "moses_ext", "translate", str(model.absolute()), "--threads=2"])
    done = subprocess.run(f"{source} {command}", shell=True, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 1 and "line 21: not valid UTF-8" in done.stderr
    assert done.stdout == "नमस्ते\n" * 20


def test_too_long_a_list_or_development_sentence_is_refused(model, save):
    assert "1 to 10,000 entries" in refusal("translate", model, "--nbest", 10_001, stdin="Hello\n")
    files = "--src", save("src", "a\n" + "a " * 513), "--ref", save("ref", "a\nb\n")
    assert "src, line 2: 513 words, and the limit is 512" in refusal("tune", model, *files)


@pytest.mark.parametrize(("redirection", "stream"), [("<&-", "input"), (">&-", "output")])
def test_a_closed_stream_gives_one_line_of_error(model, redirection, stream):
    command = shlex.join([sys.executable, "-P", "-m", "moses_ext", "--quiet", "translate", str(model.absolute())])
    done = subprocess.run(f"{command} {redirection}", shell=True, input="Hello\n", capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Standard {stream} is closed") and done.stderr.count("\n") == 1
