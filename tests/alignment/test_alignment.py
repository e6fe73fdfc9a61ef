import random
import sys

import pytest

from moses_ext.alignment import aligners
from moses_ext.alignment import links as alignment
from moses_ext.alignment.links import align, read_alignment
from moses_ext.alignment.merging import merged_by_thot, merged_in_python
from moses_ext.errors import InputError


def rows(links):
    return [[tuple(link) for link in links[row].tolist()] for row in range(len(links))]


def read(folder, content, source_lengths, target_lengths, keep=None):
    (folder / "links").write_bytes(content.encode())
    return read_alignment(folder / "links", source_lengths, target_lengths, keep)


@pytest.mark.parametrize("block_lines", [1, 2, 100])
def test_links_are_sorted_distinct_and_only_of_kept_pairs(tmp_path, monkeypatch, block_lines):
    monkeypatch.setattr(alignment, "_BLOCK_LINES", block_lines)
    content = "\ufeff1-0  0-1\t1-0 \r\n\r\n299-299\r\n254-2\n\n"
    links = read(tmp_path, content, [2, 1, 300, 255], [2, 1, 300, 3], [True, True, False, True])
    assert rows(links) == [[(0, 1), (1, 0)], [], [(254, 2)]]
    assert rows(links.select([2, 0])) == [[(254, 2)], [(0, 1), (1, 0)]]
    assert rows(links.select([False, True, True])) == [[], [(254, 2)]]
    assert rows(links.select([])) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0-0\n0-2\n", "links, line 2: the link 0-2 is outside a pair of 3 and 2 words"),
        ("0-0\n0:1\n", "links, line 2: '0:1' is not a list of word links"),
        ("0-0-1\n\n", "links, line 1"),
        ("2-1\n", "links has 1, the corpus has 2"),
        ("0-0\n0-0\n0-0\n", "links has 3, the corpus has 2"),
    ],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, [1, 3], [1, 2])


@pytest.fixture(scope="module")
def swapped():
    """A word-for-word language in which the first two words change places."""
    chance = random.Random(0)
    words = ["NULL", *"abcdefghijklmnopqrs"]
    source = [chance.sample(words, chance.randint(3, 6)) for _ in range(150)]
    target = [[f"{word}'" for word in [line[1], line[0], *line[2:]]] for line in source]
    return source, target, [[(0, 1), (1, 0), *((i, i) for i in range(2, len(line)))] for line in source]


@pytest.mark.parametrize("method", ["eflomal", "fast_align"])
def test_the_true_links_are_found_quietly(swapped, method, capfd):
    source, target, truth = swapped
    found = rows(align(source, target, method=method, threads=2))
    assert sum(pair == true for pair, true in zip(found, truth, strict=True)) >= 140
    assert capfd.readouterr().out == ""


def test_the_seed_decides_the_links_and_threads_or_processes_do_not(monkeypatch):
    pytest.importorskip("thot")
    chance = random.Random(0)
    source, target = ([chance.choices("abcdefgh", k=5) for _ in range(30)] for _ in range(2))
    expected = rows(align(source, target, threads=1, seed=1))
    assert rows(align(source, target, threads=1, seed=2)) != expected
    monkeypatch.setattr(aligners, "_TOKENS_WORTH_A_PROCESS", 0)
    assert rows(align(source, target, threads=2, seed=1)) == expected


def test_a_corpus_aligned_in_parts_keeps_its_order(swapped, monkeypatch):
    monkeypatch.setattr(aligners, "_PAIRS_PER_PART", 80)
    source, target, truth = swapped
    found = rows(align(source, target, threads=3))
    assert sum(pair == true for pair, true in zip(found, truth, strict=True)) >= 140


def test_without_thot_fast_align_stands_in_with_the_same_links(swapped, monkeypatch, caplog):
    source, target, _ = swapped
    expected = rows(align(source, target, method="fast_align"))
    for module in ("thot", "thot.alignment", "thot.common"):
        monkeypatch.setitem(sys.modules, module, None)
    assert rows(align(source, target)) == expected
    assert "eflomal needs sil-thot" in caplog.text


def test_both_ways_to_merge_give_the_same_links():
    pytest.importorskip("thot")
    chance = random.Random(0)
    for _ in range(500):
        sources, targets = chance.randint(1, 9), chance.randint(1, 9)
        choices = chance.choices(range(sources + 1), k=targets), chance.choices(range(targets + 1), k=sources)
        assert merged_in_python(*choices).tolist() == merged_by_thot(*choices).tolist()


def test_tiny_corpora_and_empty_sides():
    assert rows(align([], [])) == []
    assert rows(align([["a"], [], ["a"]], [["x"], ["ja"], ["x"]])) == [[(0, 0)], [], [(0, 0)]]
    assert len(align([["a", "b"]], [["x"]])) == 1


def test_an_unknown_method_and_an_uncleaned_corpus():
    with pytest.raises(InputError, match="eflomal, fast_align"):
        align([["a"]], [["x"]], method="giza")
    with pytest.raises(InputError, match="256 words"):
        align([["a"] * 256], [["x"]])
