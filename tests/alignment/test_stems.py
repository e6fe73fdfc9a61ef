import random

import pytest
from teaching import teach

import moses_ext
from moses_ext import InputError, TrainingSettings
from moses_ext.alignment.stems import stemmed

STEMS = {f"{letter}word": f"{letter}ora" for letter in "abcdefghijkl"}


def test_words_are_cut_and_a_letter_keeps_its_accents():
    assert list(stemmed([["palabras", "de", "ñe\u0303'e\u0303nguéra"], []], 4)) == [
        ["pala", "de", "ñe\u0303'e\u0303"],
        [],
    ]


def test_an_escaped_letter_counts_as_one():
    assert list(stemmed([["&apos;ukari"]], 4)) == [["'uka"]]


def test_numbers_identifiers_and_marks_stay_whole():
    tokens = ["1250000", "mp3player", "......", "&quot;"]
    assert list(stemmed([tokens], 2)) == [tokens]


def inflected_pairs(count, seed):
    """No target word comes twice and their order is random, so only a stem shows what a word translates."""
    chance = random.Random(seed)
    pairs = []
    for _ in range(count):
        words = chance.sample(list(STEMS), 4)
        forms = [STEMS[word] + "".join(chance.choices("aeiklmnot", k=6)) for word in chance.sample(words, 4)]
        pairs.append((" ".join(words), " ".join(forms)))
    return pairs


def share_of_true_links(model, rows):
    index = model.index
    found = 0
    for row in rows:
        source, target = index.source[row], index.target[row]
        found += sum(target[j].startswith(STEMS[source[i]]) for i, j in index.alignment[row].tolist())
    return found / (4 * len(rows))


def taught(folder, letters):
    settings = TrainingSettings(context="none", lm_order=2, tokenized=True, align_stems=letters)
    return teach(folder, "es shp", inflected_pairs(150, seed=1), settings)


def test_stems_link_the_forms_that_whole_words_cannot(tmp_path):
    assert share_of_true_links(taught(tmp_path / "whole", 0), range(150)) < 0.5
    assert share_of_true_links(taught(tmp_path / "stems", 4), range(150)) > 0.95


def test_added_pairs_are_aligned_by_stems_too(tmp_path):
    model = taught(tmp_path, 4)
    for name, lines in zip(("src", "tgt"), zip(*inflected_pairs(20, seed=2), strict=True), strict=True):
        (tmp_path / name).write_text("\n".join(lines))
    grown = moses_ext.add(model, src=tmp_path / "src", tgt=tmp_path / "tgt", threads=1)
    assert share_of_true_links(grown, range(150, 170)) > 0.95


@pytest.mark.parametrize("letters", [-1, 101])
def test_an_impossible_length_is_refused(letters):
    with pytest.raises(InputError, match="A stem has 1 to 100 letters"):
        TrainingSettings(align_stems=letters)
