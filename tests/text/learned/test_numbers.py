"""Numbers in the target's style, and which words may stand for one."""

from collections import Counter

import pytest

from moses_ext.text.learned.conservation import NumberWords
from moses_ext.text.learned.numbers import NumberStyle
from moses_ext.text.learned.scanned import ScannedText
from moses_ext.text.learned.scanning import Scanner
from moses_ext.text.learned.word_rules import WordRules


def style(language, *lines):
    return NumberStyle(language).updated(ScannedText.of(map(Scanner(WordRules(language)).scan, lines)))


@pytest.mark.parametrize(
    "target, number, expected",
    [
        (style("de"), "1,234,567.5", "1.234.567,5"),
        (style("de"), "1999", "1999"),
        (style("de"), "3.11.7", "3.11.7"),
        (style("de", "2.5 und 3.75"), "1,000.5", "1,000.5"),
        (style("fr", "2\u202f000"), "42,000", "42\u202f000"),
        (style("hi"), "1,234,567", "12,34,567"),
        (style("hi", "100,000"), "1,234,567", "1,234,567"),
        (style("hi", "२५ और ३०, 7"), "12:30", "१२:३०"),
        (style("xx"), "1,000.5", "1,000.5"),
    ],
)
def test_the_corpus_and_else_the_language_gives_digits_and_separators(target, number, expected):
    assert target.write(number, style("en")) == expected


def test_an_ordinals_ending_fits_its_number_and_a_unit_stays():
    english = style("en", "1st 2nd 3rd 4th 5th 11th", "1km 2km 5km")
    assert [english.ending_for(number, "th") for number in ("21", "42", "13")] == ["st", "nd", "th"]
    assert english.ending_for("21", "km") == "km"


@pytest.mark.parametrize(
    "source, target, is_conserved",
    [
        ("3 月", "march", True),
        ("3 月", "april", False),
        ("3 月", "month", False),
        ("十五", "15", True),
        ("十五", "fifteen", True),
        ("十五", "50", False),
        ("100", "hundred", False),
        ("mp3", "mp4", False),
        ("⟨0⟩ 年", "⟨0⟩ ⟨0⟩", False),
        ("the 2", "der", False),
    ],
)
def test_only_a_word_that_the_corpus_links_with_a_value_may_stand_for_it(source, target, is_conserved):
    links = [("3", "march", 9), ("4", "april", 9), ("十五", "15", 4), ("100", "hundred", 9), ("3", "month", 1)]
    links += [("2", "der", 5), ("3", "der", 5)]
    learned = NumberWords.learn(links, Counter({"2": 5, "3": 15, "4": 9, "100": 9, "十五": 5}))
    assert learned.is_conserved(source.split(), target.split()) == is_conserved
