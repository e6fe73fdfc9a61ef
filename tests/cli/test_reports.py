"""`translate --json` and `--nbest-out`, and the share of unknown words."""

import gzip
import json
from itertools import product
from pathlib import Path

import pytest
from program import output, refusal, run

from tuning import read_nbest


def objects(model, text, *options):
    return [json.loads(line) for line in output("translate", model, "--json", *options, stdin=text).splitlines()]


def entries(path):
    """For each line of input, its entries' text, total and links."""
    lists = {}
    for line in Path(path).read_bytes().decode().split("\n")[:-1]:
        number, text, _, total, links = (field.strip(" ") for field in line.split("|||"))
        lists.setdefault(int(number), []).append((text, float(total), links))
    return list(lists.values())


def test_json_links_the_words_as_they_are_written(model):
    text = "Hello friend\n\nHello O'Xan, 1,250 %s. The door is OPEN.\n"
    plain, empty, odd = found = objects(model, text)
    assert [line["text"] for line in found] == output("translate", model, stdin=text).splitlines()
    assert plain == {
        "text": "नमस्ते दोस्त",
        "source_tokens": ["Hello", "friend"],
        "tokens": ["नमस्ते", "दोस्त"],
        "links": [[0, 0], [1, 1]],
        "unknown": [],
        "confidence": None,
        "memory": {"source": "Hello friend", "target": "नमस्ते दोस्त", "origin": "en, line 4", "match": 1, "used": False},
    }
    assert empty == {
        "text": "",
        "source_tokens": [],
        "tokens": [],
        "links": [],
        "unknown": [],
        "confidence": None,
        "memory": None,
    }
    linked = {(odd["source_tokens"][given], odd["tokens"][written]) for given, written in odd["links"]}
    assert {("1,250", "1,250"), ("%s", "%s"), ("Hello", "नमस्ते")} <= linked
    assert odd["unknown"] == ["O'Xan"]


@pytest.mark.parametrize("kind", ["model", "tokenized"])
def test_the_share_of_unknown_words_leaves_out_numbers_and_marks(request, kind):
    done = run("translate", request.getfixturevalue(kind), stdin="Hello zork zork 77 ; &\nHello\n")
    assert "Unknown words: 2 of 4 (50.0%), in 1 line(s)." in done.err


def test_a_json_line_is_one_line_to_any_reader(tokenized):
    (found,) = objects(tokenized, "a\u2028b\x85\n")
    assert found["text"] == "a\u2028b\x85"


@pytest.mark.parametrize("options", [(), ("--mbr",), ("--no-rerank",), ("--no-rerank", "--nbest", 3)])
def test_lists_start_with_the_output_and_can_be_read_back(tuned, data, tmp_path, options):
    text, path = "\n".join([*data.sources[:8], "", ""]), tmp_path / "lists"
    printed = output("translate", tuned, "--nbest-out", path, *options, stdin=text)
    assert printed == output("translate", tuned, *options, stdin=text)
    lists = list(read_nbest(path, sentences=9))
    assert [nbest.hypotheses[0] for nbest in lists] == printed.splitlines()
    assert max(map(len, lists)) == 3 if 3 in options else max(map(len, lists)) > 3
    for nbest in lists:
        assert len(set(nbest.hypotheses)) == len(nbest)
        assert nbest.totals[1:].tolist() == sorted(nbest.totals[1:], reverse=True)
        assert nbest.features[:, nbest.names.index("WordPenalty0")].tolist() == [
            -len(hypothesis.split()) for hypothesis in nbest.hypotheses
        ]


def test_a_line_of_several_sentences_lists_the_best_combinations(model, save):
    text = "The boy is open.\nThe door is tall.\nThe boy is open. The door is tall.\n"
    output("translate", model, "--nbest", 6, "--nbest-out", "lists", stdin=text)
    first, second, both = entries("lists")
    sums = sorted((one[1] + other[1] for one, other in product(first, second)), reverse=True)
    assert [total for _, total, _ in both] == pytest.approx(sums[:6], abs=1e-3)
    assert both[0][0] == f"{first[0][0]} {second[0][0]}"


def test_a_lists_links_count_the_words_between_spaces(model, save):
    output("translate", model, "--nbest-out", "lists", stdin="<b>Hello</b> (zork), friend\n")
    text, _, links = entries("lists")[0][0]
    assert (text, links) == ("<b>नमस्ते</b> (zork), दोस्त", "0-0 1-1 2-2")


def test_text_that_looks_like_the_layout_comes_back_through_combine(tokenized, save):
    printed = output("translate", tokenized, "--nbest", 1, "--nbest-out", "lists.gz", stdin="x ||| |0-1| a|b\n")
    assert gzip.decompress(Path("lists.gz").read_bytes()).count(b"|||") == 4
    assert output("combine", "lists.gz", "lists.gz") == printed == "x ||| |0-1| a|b\n"


def test_lists_replace_neither_the_input_nor_a_good_file(model, save):
    assert "one of the inputs" in refusal("translate", model, "--input", save("in", "Hello\n"), "--nbest-out", "in")
    assert "line 2" in refusal("translate", model, "--nbest-out", save("lists", "old"), stdin=b"Hello\n\xff\n")
    assert (Path("in").read_text(), Path("lists").read_text()) == ("Hello\n", "old")
