"""A pair and its mirror image, such as (a, b c) and (b c, a), are two pairs wherever pairs are looked up."""

import gzip
import math

import pytest
from toy import parse_nbest, probabilities, run_decode, write_rows

import moses_ext
from moses_ext.tables.reading import read_table

FACTORS = "input-factor=0 output-factor=0"


def test_an_export_has_reordering_scores_for_a_pair_and_its_mirror_image(tmp_path, settings):
    files = write_rows(tmp_path / "train", [("a", "b c", "0-0 0-1"), ("b c", "a", "0-0 1-0")])
    model = moses_ext.train(tmp_path / "model", src_lang="en", tgt_lang="es", **files, settings=settings(context=()))
    table = moses_ext.export(model, tmp_path / "out", threads=1).with_name("reordering-table.gz")
    lines = gzip.decompress(table.read_bytes()).decode().splitlines()
    assert sorted(line.split(" ||| ")[:2] for line in lines) == [["a", "b c"], ["b c", "a"]]


def test_a_join_gives_each_its_own_scores(tmp_path):
    def pairs(text):
        (tmp_path / "table").write_text(text)
        return read_table(tmp_path / "table", 1, False).lookup(["a", "b"], 20)

    def scores(joined):
        return {pair: pytest.approx(values) for pair, (values, _) in probabilities(joined).items()}

    first = pairs("a ||| b ||| 0.1\nb ||| a ||| 0.2\n")
    both, one = pairs("a ||| b ||| 0.3\nb ||| a ||| 0.4\n"), pairs("a ||| b ||| 0.3\n")
    assert scores(first.join(both)) == {("a", "b"): [0.1, 0.3], ("b", "a"): [0.2, 0.4]}
    assert scores(first.join(one)) == {("a", "b"): [0.1, 0.3]}


def nbest_lists(folder, phrases, reordering, text, *flags):
    """By a system without a language model. The first six features are the reordering scores."""
    (folder / "phrases").write_text(phrases)
    (folder / "reordering").write_text(reordering)
    (folder / "moses.ini").write_text(f"""[feature]
PhraseDictionaryMemory name=TM num-features=1 path={folder}/phrases {FACTORS}
LexicalReordering name=LR num-features=6 type=wbe-msd-bidirectional-fe-allff path={folder}/reordering {FACTORS}
[weight]
TM= 1
LR= 1 1 1 1 1 1
""")
    return parse_nbest(run_decode(["-f", folder / "moses.ini", "-n-best-list", "-", *flags], text))


def test_the_search_finds_each_its_own_reordering_scores(tmp_path):
    reordering = "a ||| b ||| 0.1 1 1 1 1 1\nb ||| a ||| 0.2 1 1 1 1 1\n"
    lists = nbest_lists(tmp_path, "a ||| b ||| 1\nb ||| a ||| 1\n", reordering, "a\nb\n", 1)
    monotone = [lists[number][0][1][0] for number in (0, 1)]
    assert monotone == pytest.approx([math.log(0.1), math.log(0.2)], abs=1e-4)


def test_hypotheses_whose_last_spans_share_a_middle_are_not_recombined(tmp_path):
    # "a b c" can end with the span 0-2 or with 1-1. Only after the first is "d" monotone, which it needs to be.
    phrases = "a b c ||| ABC ||| 0.5\na ||| A ||| 1\nb ||| B ||| 1\nc ||| C ||| 1\nd ||| D ||| 1\n"
    reordering = (
        "c ||| C ||| 0.001 0.001 1 1 1 1\n"
        "b ||| B ||| 0.001 1 0.001 1 1 1\n"
        "a b c ||| ABC ||| 1 0.001 0.001 1 1 1\n"
        "d ||| D ||| 1 0.001 0.001 1 1 1\n"
    )
    (best,) = nbest_lists(tmp_path, phrases, reordering, "a b c d\n", 1)[0]
    assert (best[0], best[2]) == ("ABC D", pytest.approx(math.log(0.5), abs=1e-4))
