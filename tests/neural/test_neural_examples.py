import numpy as np
import pytest

from moses_ext.neural import NeuralModel, NeuralSettings, train_neural
from moses_ext.neural.corpus import Corpus, Side
from moses_ext.neural.examples import Examples
from moses_ext.neural.subwords import END


class Letters:
    def split(self, word):
        return [ord(word)]


def examples_of(*sources, backwards=False):
    """Each letter is a word, and translates into its capital."""
    sides = Side(sources, Letters()), Side([source.upper() for source in sources], Letters(), backwards)
    links = np.array([(place, place) for source in sources for place in range(len(source))])
    return Examples.of(Corpus.align(*sides, links, np.cumsum([0, *map(len, sources)])), 128)


def texts(excerpts, row=0):
    """Each example's pieces, with | for its end."""
    by_rank = {}
    parts = excerpts.pieces, excerpts.closeness, excerpts.padding
    for piece, closeness, padding in zip(*(part[row, 1:] for part in parts), strict=True):
        if padding == 0:
            by_rank.setdefault(float(closeness[1]), []).append("|" if piece == END else chr(piece))
    return ["".join(pieces) for pieces in by_rank.values()]


def for_input(examples, text):
    return examples.for_new_text([list(map(ord, text))])


def test_a_later_example_is_chosen_for_what_the_earlier_ones_lack():
    examples = examples_of("abcdx", "abcdy", "efuvw", "zzz")
    assert [text[:2] for text in texts(for_input(examples, "abcdefg"))] == ["AB", "EF", "AB"]


def test_of_a_distant_example_only_the_shared_part_is_read():
    assert texts(for_input(examples_of("mnopabqrst", "z"), "abcdefg")) == ["PABQ"]


@pytest.mark.parametrize("backwards", [False, True])
def test_a_piece_knows_its_origin_and_what_it_follows(backwards):
    excerpts = for_input(examples_of("abxc", "z", backwards=backwards), "abc")
    expected = "CXBA|" if backwards else "ABXC|"
    assert texts(excerpts) == [expected]
    origins = dict(zip(expected, excerpts.origins[0, 1:].tolist(), strict=True))
    assert origins == {"A": 0, "B": 1, "X": -1, "C": 2, "|": 3}
    assert excerpts.before[0, 3].tolist() == [ord(expected[1]), ord(expected[0]), END]


def test_a_training_pair_sees_neither_itself_nor_a_copy():
    examples = examples_of("abcd", "abcd", "abce", "xyz")
    own = examples.for_training(np.array([0, 3]))
    assert (texts(own, 0), texts(own, 1)) == (["ABCE"], [])
    assert texts(for_input(examples, "abcd"))[0] == "ABCD|"


def test_a_model_takes_from_its_examples_what_it_has_not_learned(tmp_path):
    """Each source word comes twice, with a translation of its own. Without a lexicon, only an example can tell it."""
    pairs = [(chr(0x4E00 + number), chr(0xAC00 + number)) for number in range(150)]
    source = [[word, ending] for word, _ in pairs for ending in "ab"]
    target = [[word, ending] for _, word in pairs for ending in "xy"]

    def right_words(examples):
        settings = NeuralSettings(epochs=2, width=8, learning_rate=0.03, dropout=0.0, device="cpu", examples=examples)
        train_neural(source, target, tmp_path, settings, threads=1)
        model = NeuralModel.load(tmp_path)
        return sum(model.translate([given, "a"], beam=1)[:1] == [wanted] for given, wanted in pairs[:10])

    assert right_words(examples=True) >= 9
    assert right_words(examples=False) <= 2
