"""Agreement with the models and outputs of a real Moses."""

import gzip
import re
from itertools import compress

import numpy as np
import pytest
from toy import index_of, parse_nbest, probabilities, run_decode

from moses_ext.lm.kneser_ney import estimate
from moses_ext.lm.storage import write_arpa
from moses_ext.text.numbered import NumberedText


@pytest.fixture
def reference(shared, monkeypatch):
    monkeypatch.chdir(shared / "moses-reference")
    return shared / "moses-reference"


def lines(path):
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode().splitlines()


def corpus(reference):
    return list(zip(*(lines(reference / f"train.{end}") for end in ("en", "de", "align")), strict=True))


def table_rows(path):
    return ([field.strip() for field in line.split("|||")] for line in lines(path))


def close(ours, theirs):
    return all(abs(a - b) <= 1e-4 * b for a, b in zip(ours, theirs, strict=True))


def test_language_model_equals_lmplz(reference, tmp_path):
    def entries(path):
        rows = (line.split("\t") for line in lines(path) if "\t" in line)
        return {words: [float(score), *map(float, backoff)] for score, words, *backoff in rows}

    write_arpa(estimate(NumberedText.of(map(str.split, lines(reference / "train.de")))), tmp_path / "lm")
    ours, theirs = entries(tmp_path / "lm"), entries(reference / "lm.arpa.gz")
    assert ours.keys() == theirs.keys()
    assert max(abs(a - b) for key in ours for a, b in zip(ours[key], theirs[key], strict=True)) < 1e-5


def test_phrase_and_reordering_scores_equal_moses(reference, tmp_path):
    index, inputs = index_of(tmp_path, corpus(reference)), lines(reference / "input.en")
    ours = {pair: scores for line in inputs for pair, scores in probabilities(index.lookup(line.split())).items()}
    text = f" {' | '.join(inputs)} "
    for part, name in enumerate(["phrase-table.gz", "reordering-table.gz"]):
        rows = (row for row in table_rows(reference / "phrase" / name) if f" {row[0]} " in text)
        theirs = {(row[0], row[1]): list(map(float, row[2].split())) for row in rows}
        assert ours.keys() == theirs.keys()
        assert [pair for pair in ours if not close(ours[pair][part], theirs[pair])] == []


def test_rules_equal_moses(reference, tmp_path):
    def numbered(source, target, links):
        source, target = source.split()[:-1], target.split()[:-1]
        for number, gap in enumerate([i for i, word in enumerate(source) if word == "[X][X]"], 1):
            source[gap] = target[int(f" {links}".partition(f" {gap}-")[2].split()[0])] = f"[X{number}]"
        return " ".join(source), " ".join(target)

    index, inputs = index_of(tmp_path, corpus(reference), hierarchical=True), lines(reference / "input.en")
    ours = {
        (" ".join(source), " ".join(target)): tuple(scores)
        for rules in (index.lookup(line.split(), 99) for line in inputs)
        for source, target, scores, *_ in map(rules.pair, range(len(rules)))
    }
    theirs = {numbered(row[0], row[1], row[3]): row[2] for row in table_rows(reference / "hiero" / "rule-table.gz")}
    assert ours.keys() <= theirs.keys()
    # Moses's filter keeps some rules that no input line can use.
    text = "".join(f" {line} \n" for line in inputs)
    for source in {source for source, _ in theirs.keys() - ours.keys()}:
        pattern = " ".join(r"\S.*" if word[:2] == "[X" else re.escape(word) for word in source.split())
        assert not re.search(f" {pattern} ", text), source

    # Moses's `consolidate` joins its direct and inverse tables line by line, and compares only the words. Two rules
    # that differ only in the order of their gaps are sorted by their links, which the inverse table writes the other
    # way round. These two then stand in opposite orders, and each gets the other's count and inverse lexical weight.
    errors = np.exp(list(ours.values())) / np.loadtxt([theirs[rule] for rule in ours]) - 1
    first, second = compress(ours, np.abs(errors).max(axis=1) > 1e-4)
    assert first[0] == second[0]
    assert sorted(first[1].split()) == sorted(second[1].split())
    for rule, twin in [(first, second), (second, first)]:
        assert close(np.exp([*ours[twin][:3], ours[rule][3]]), list(map(float, theirs[rule].split())))


@pytest.mark.parametrize("system", ["phrase", "per-sentence", "hiero"])
@pytest.mark.parametrize("search", [[], ["-search-algorithm", 1]])
def test_decoding_equals_moses(reference, system, search):
    if system == "hiero" and search:
        search = ["-cube-pruning-pop-limit", 400]
    flags = ["-f", f"{system}/moses.ini", "-n-best-list", "-", 100, "distinct", "-include-segmentation-in-n-best"]
    ours = parse_nbest(run_decode([*flags, *search], (reference / "input.en").read_text()))
    theirs = parse_nbest((reference / system / "nbest").read_text())
    assert len(ours) == len(theirs) == 40
    for number, (best, *_) in theirs.items():
        assert ours[number][0][2] >= best[2] - 2e-3, number
        if ours[number][0][2] <= best[2] + 2e-3:
            tied = [entry for entry in ours[number] if entry[0] == best[0] and entry[2] >= best[2] - 2e-3]
            assert tied[0][1] == pytest.approx(best[1], abs=2e-3), number
            assert not best[3] or tied[0][3] == best[3]


def test_mbr_equals_moses(reference):
    output = run_decode(["-f", "phrase/moses.ini", "-mbr"], (reference / "input.en").read_text())
    assert output.splitlines() == lines(reference / "phrase" / "mbr")


def test_dropping_unknown_words_scores_as_moses_does(reference):
    flags = ["-f", "phrase/moses.ini", "-drop-unknown", "-n-best-list", "-", 1]
    ours = parse_nbest(run_decode(flags, (reference / "input.en").read_text()))
    theirs = parse_nbest((reference / "phrase" / "nbest.drop-unknown").read_text())
    assert "zorblax" not in ours[39][0][0]
    assert "42" in ours[38][0][0].split()
    # Moses skips the end-of-sentence score when a dropped word comes last, so only the other lines compare.
    same = [n for n in ours if ours[n][0][0] == theirs[n][0][0] and abs(ours[n][0][2] - theirs[n][0][2]) < 2e-3]
    assert {n for n in ours if theirs[n][0][2] > -100} <= set(same)
