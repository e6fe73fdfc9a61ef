import random

import pytest
from brute_force import phrase_table
from toy import index_of, probabilities

HOUSES = [
    ("das haus", "the house", "0-0 1-1"),
    ("das haus", "the building", "0-0 1-1"),
    ("das buch", "the book", "0-0 1-1"),
    ("haus", "house", "0-0"),
]
SWAP_AND_STRAIGHT = [("a b c", "C A B", "0-1 1-2 2-0"), ("d e c", "D E C", "0-0 1-1 2-2")]


def looked_up(index, sentence, part=0):
    return {pair: scores[part] for pair, scores in probabilities(index.lookup(sentence.split())).items()}


def about(table):
    return {pair: pytest.approx(scores, rel=1e-4) for pair, scores in table.items()}


def test_phrase_scores_with_good_turing_by_hand(tmp_path):
    # Five pairs occur once, one twice and one three times, so only a count of 1 is discounted.
    once = 2 * 1.1 / 5.1
    assert looked_up(index_of(tmp_path, HOUSES), "das haus") == about(
        {
            ("das", "the"): [1, 1, 1, 1],
            ("haus", "house"): [1, 1, 2 / 3, 2 / 3],
            ("haus", "building"): [once, 1, once / 3, 1 / 3],
            ("das haus", "the house"): [once, 1, once / 2, 2 / 3],
            ("das haus", "the building"): [once, 1, once / 2, 1 / 3],
        }
    )


def test_unaligned_words_extend_pairs_and_weigh_as_null(tmp_path):
    rows = [("a b", "x y z", "0-0 1-0"), ("a c", "w", "0-0")]
    # Five pairs, each seen once. NULL gives y and z half each; x has two links, so it takes the mean of 1/2 and 1.
    once = 2 * 0.1 / 5.1
    assert looked_up(index_of(tmp_path, rows), "a b") == about(
        {
            ("a", "w"): [once / 2, 1, once, 1 / 2],
            ("a b", "x"): [once, 1 / 4, once / 3, 3 / 4],
            ("a b", "x y"): [once, 1 / 4, once / 3, 3 / 8],
            ("a b", "x y z"): [once, 1 / 4, once / 3, 3 / 16],
        }
    )


def test_reordering_scores_by_hand(tmp_path):
    turns = looked_up(index_of(tmp_path, SWAP_AND_STRAIGHT), "a b c", part=1)
    # Monotone, swap and discontinuous; backward, then forward. Each has 0.5 added to its count.
    assert turns["a b", "A B"] == pytest.approx([0.2, 0.6, 0.2, 0.2, 0.2, 0.6])
    assert turns["a b c", "C A B"] == pytest.approx([0.6, 0.2, 0.2, 0.6, 0.2, 0.2])
    assert turns["c", "C"] == pytest.approx([3 / 7, 1 / 7, 3 / 7, 3 / 7, 1 / 7, 3 / 7])


def test_a_phrase_has_at_most_ten_words(tmp_path):
    sentence = " ".join("abcdefghijkl")
    index = index_of(tmp_path, [(sentence, sentence.upper(), " ".join(f"{i}-{i}" for i in range(12)))])
    assert max(len(source.split()) for source, _ in looked_up(index, sentence)) == 10


@pytest.mark.parametrize(("seed", "threads"), [(1, 1), (2, 3)])
def test_stored_and_looked_up_phrases_score_as_brute_force(tmp_path, seed, threads):
    chance, rows = random.Random(seed), []
    for _ in range(150):
        source, target = (chance.choices(words, k=chance.randint(1, 6)) for words in ("aaabbcd", "xxxyyz"))
        links = [
            f"{i}-{j}"
            for i in range(len(source))
            for j in range(len(target))
            if chance.random() < 0.6 / (1 + 3 * abs(i - j))
        ]
        rows.append((" ".join(source), " ".join(target), " ".join(links)))
    index, expected = index_of(tmp_path, rows, threads), phrase_table(rows)
    for part in (0, 1):
        found = {pair: scores for source, _, _ in rows for pair, scores in looked_up(index, source, part).items()}
        assert found == about({pair: scores[part] for pair, scores in expected.items()})


def test_rule_scores_by_hand(tmp_path):
    # The first sentence shares its count between 2 rules, the second between 3. Twelve rules have a count of up
    # to 1, one has 2 and none 3, so that 2 is discounted as much as 1.
    once = 2 * 1.1 / 12.1
    assert looked_up(index_of(tmp_path, SWAP_AND_STRAIGHT, hierarchical=True), "new c") == about(
        {
            ("c", "C"): [once, 1, once, 1],
            ("[X1] c", "C [X1]"): [once, 1, once * (1 / 2) / (5 / 6), 1],
            ("[X1] c", "[X1] C"): [once, 1, once * (1 / 3) / (5 / 6), 1],
        }
    )


def test_rules_keep_to_the_limits_on_gaps(tmp_path):
    index = index_of(tmp_path, [("a b c d e f", "E F C D A B", "0-4 1-5 2-2 3-3 4-0 5-1")], hierarchical=True)
    rules = looked_up(index, "a b c d e f")
    assert ("[X1] c d [X2]", "[X2] C D [X1]") in rules
    assert ("a b [X1] e f", "E F [X1] A B") in rules
    # No one-word holes, no adjacent gaps, no more than five symbols.
    assert not {"a [X1]", "a b [X1] [X2]", "a b c d e f"} & {source for source, _ in rules}


@pytest.mark.parametrize("wanted", [False, True])
def test_empty_targets_come_from_unaligned_words(tmp_path, wanted):
    index = index_of(tmp_path, [("a ba b", "A B", "0-0 2-1")], hierarchical=True, empty_targets=wanted)
    assert [source for source, target in looked_up(index, "a ba b") if not target] == ["ba"] * wanted
