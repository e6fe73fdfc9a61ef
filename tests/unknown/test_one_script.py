"""Made-up languages of one script: the source has plurals in -en and compounds, and the target neither."""

from itertools import pairwise

import pytest
from names import names, word_for_word
from teaching import teach, translated

NOUNS = [latin for latin, _ in names(80, seed=1)]
NOUNS, MEANING = NOUNS[:40], dict(zip(NOUNS[:40], NOUNS[40:], strict=True))
FIRST, SECOND = NOUNS[-2:]
BOTH = f"{MEANING[FIRST]} {MEANING[SECOND]}"


def taught(folder, spell):
    """`spell` gives a source noun its case."""
    words = [(spell(noun), MEANING[noun]) for noun in NOUNS]
    words += [(spell(f"{noun}en"), MEANING[noun]) for noun in NOUNS[:20]]
    words += [(spell(f"{noun}ix"), MEANING[other]) for noun, other in pairwise(NOUNS[:21])]
    words += [(name.title(), name.title()) for name, _ in names(3, seed=5)]
    pairs = [(f"wir sehen {source}", f"we see {target}") for source, target in words]
    pairs += [(f"wir sehen Herrn {name.title()}", f"we see Mr {name.title()}") for name, _ in names(8, seed=6)]
    links = word_for_word(pairs)
    for number, (first, second) in enumerate(zip(NOUNS[:30], NOUNS[2:], strict=False)):
        joined = f"{spell(first)}-{spell(second)}" if number % 2 else spell(first + second)
        pairs.append((f"wir sehen {joined}", f"we see {MEANING[first]} {MEANING[second]}"))
        links.append("0-0 1-1 2-2 2-3")
    # The corpus has this word, but its links give it no pair.
    pairs.append((f"{NOUNS[25]}en sehen wir", f"we {MEANING[NOUNS[25]]} see"))
    links.append("0-0 0-2 2-1")
    return teach(folder, "xx en", pairs, links=links)


@pytest.fixture(scope="module")
def small_nouns(tmp_path_factory):
    return taught(tmp_path_factory.mktemp("small"), str.lower)


@pytest.fixture(scope="module")
def capital_nouns(tmp_path_factory):
    return taught(tmp_path_factory.mktemp("capital"), str.title)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        (f"{FIRST}en", MEANING[FIRST]),
        (f"{NOUNS[25]}en", MEANING[NOUNS[25]]),
        (FIRST + SECOND, BOTH),
        (f"{FIRST}-{SECOND}en", BOTH),
    ],
)
def test_stems_and_parts_are_translated(small_nouns, capital_nouns, word, expected):
    assert translated(small_nouns, f"wir sehen {word}") == f"we see {expected}"
    assert translated(capital_nouns, f"wir sehen {word.title()}") == f"we see {expected}"


@pytest.mark.parametrize("word", [f"{FIRST}ix", f"{FIRST}q{SECOND}", f"{FIRST}-qwertz", "qwertz"])
def test_what_the_corpus_gives_no_reason_to_trust_is_copied(small_nouns, word):
    assert translated(small_nouns, f"wir sehen {word}") == f"we see {word}"


@pytest.mark.parametrize("name", [f"{FIRST}en".title(), (FIRST + SECOND).title()])
def test_names_are_copied_whole(small_nouns, capital_nouns, name):
    assert translated(small_nouns, f"wir sehen {name}") == f"we see {name}"
    assert translated(capital_nouns, f"wir sehen Herrn {name}") == f"we see Mr {name}"


def test_a_name_before_a_hyphen_keeps_its_capital(capital_nouns):
    assert translated(capital_nouns, f"wir sehen Qwertz-{FIRST.title()}") == f"we see Qwertz {MEANING[FIRST]}"
