import random

import numpy as np
import pytest

from moses_ext.alignment import links as alignment
from moses_ext.alignment.links import Alignment, align, read_alignment
from moses_ext.errors import InputError
from moses_ext.native._core import LinkSampler, Stage, merge_choices
from moses_ext.text.numbered import NumberedText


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


def test_the_seed_decides_the_links():
    chance = random.Random(0)
    source, target = ([chance.choices("abcdefgh", k=5) for _ in range(30)] for _ in range(2))
    assert rows(align(source, target, seed=1)) == rows(align(source, target, seed=1))
    assert rows(align(source, target, seed=1)) != rows(align(source, target, seed=2))


def test_threads_that_share_a_batch_draw_the_same_links():
    chance = random.Random(0)
    given, choosing = (NumberedText.of(chance.choices("abcdefgh", k=3) for _ in range(40_000)) for _ in range(2))

    def choices(threads):
        sampler = LinkSampler(given, choosing, 1)
        sampler.sample(Stage.FERTILITY, threads)
        return sampler.likeliest_choices(threads).tolist()

    assert choices(1) == choices(3)


def test_word_order_decides_between_equal_words():
    chance = random.Random(0)
    source = [[word for _ in range(3) for word in ("the", chance.choice("abcdefghij"))] for _ in range(200)]
    found = rows(align(source, [[f"{word}'" for word in line] for line in source]))
    assert found.count([(i, i) for i in range(6)]) >= 190


@pytest.mark.parametrize(
    ("of_source", "of_target", "merged"),
    [
        ([1, 2], [1, 2], [(0, 0), (1, 1)]),
        ([1, 1, 0], [1], [(0, 0), (1, 0)]),  # grows to a neighbour
        ([1, 0, 1], [1], [(0, 0)]),  # but not across a gap, to a word that has a link
        ([1, 0, 3], [1, 0, 0], [(0, 0), (2, 2)]),  # unless both words are free
        ([0, 0, 1], [1], [(0, 0)]),  # and then the target's choice comes first
        ([1, 2, 2], [1, 1], [(0, 0), (0, 1), (1, 1), (2, 1)]),
    ],
)
def test_both_directions_are_merged_by_grow_diag_final_and(of_source, of_target, merged):
    arrays = [(np.array([*side, 0], np.uint8), np.array([0, len(side) + 1])) for side in (of_source, of_target)]
    links, starts = merge_choices(*arrays[0], *arrays[1])
    assert rows(Alignment(links.reshape(-1, 2), starts)) == [merged]


def test_tiny_corpora_and_empty_sides():
    assert rows(align([], [])) == []
    assert rows(align([["a"], [], ["a"]], [["x"], ["ja"], ["x"]])) == [[(0, 0)], [], [(0, 0)]]
    assert len(align([["a", "b"]], [["x"]])) == 1


def test_an_unknown_method_and_an_uncleaned_corpus():
    with pytest.raises(InputError, match="eflomal, fast_align"):
        align([["a"]], [["x"]], method="giza")
    with pytest.raises(InputError, match="256 words"):
        align([["a"] * 256], [["x"]])
