"""Moses's XML input in `decode`: against what the markup means, and against a real Moses."""

import random
import subprocess
from itertools import permutations

import pytest
from toy import parse_nbest, run_decode

from moses_ext import InputError

MODES = ["exclusive", "inclusive", "constraint", "ignore"]
WORDS = "".join(f"{word} ||| {word.upper()} ||| 0.5\n" for word in "abcde")
PHRASES = WORDS + "a b ||| P X ||| 0.5\na b ||| Q ||| 0.5\nb c ||| X R ||| 0.5\n"


@pytest.fixture
def translations(save):
    def translations(line, *flags, table=WORDS):
        features = f"UnknownWordPenalty\nPhraseDictionaryMemory name=TM num-features=1 path={save('table', table)}"
        ini = save("moses.ini", f"[feature]\n{features}\n[weight]\nTM= 1\n")
        printed = run_decode(["-f", ini, "-s", 0, "-n-best-list", "-", 200, "distinct", *flags], f"{line}\n")
        return {text: total for text, _, total, _ in parse_nbest(printed)[0] if total > -50}

    return translations


def together(order, words):
    places = sorted(map(order.index, words))
    return places[-1] - places[0] == len(words) - 1


def before(order, first, second):
    return max(map(order.index, first)) < min(map(order.index, second))


@pytest.mark.parametrize(
    ("line", "is_allowed"),
    [
        ("a b <wall/> c d e", lambda order: before(order, "AB", "CDE")),
        ("a <wall> b </wall> c d e", lambda order: order[:2] == ("A", "B")),
        ("a <zone> b c d </zone> e", lambda order: together(order, "BCD")),
        ("a <zone> b <wall/> c d </zone> e", lambda order: together(order, "BCD") and before(order, "B", "CD")),
        (
            "<zone> a <zone> b <wall/> c </zone> d </zone> e",
            lambda order: together(order, "ABCD") and together(order, "BC") and before(order, "B", "C"),
        ),
        ('<zone span="3-4"/> a b c d e', lambda order: together(order, "DE")),
    ],
)
def test_walls_and_zones_leave_exactly_the_orders_that_respect_them(translations, line, is_allowed):
    allowed = {" ".join(order) for order in permutations("ABCDE") if is_allowed(order)}
    assert translations(line, "-xi", "ignore").keys() == allowed


def test_punctuation_can_stand_for_walls(translations):
    found = translations("a b , c d", "-mp", table=WORDS + ", ||| , ||| 1\n")
    assert found.keys() == {"A B , C D", "B A , C D", "A B , D C", "B A , D C"}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("exclusive", {"A X C"}),
        ("constraint", {"A X C", "P X C", "A X R"}),
        ("inclusive", {"A X C", "P X C", "A X R", "A B C", "Q C"}),
        ("ignore", {"P X C", "A X R", "A B C", "Q C"}),
    ],
)
def test_the_mode_says_which_pairs_compete(translations, mode, expected):
    assert translations('a <n translation="X">b</n> c', "-xi", mode, "-dl", 0, table=PHRASES).keys() == expected


def test_alternatives_have_their_probabilities(translations):
    line = '{{n translation="X||Y Z" prob="1||0.5"}}a b{{/n}}'
    found = translations(line, "-xi", "exclusive", "-xb", "{{ }}")
    assert found == pytest.approx({"X": 0, "Y Z": -0.693147})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a <b> c", "never closed"),
        ("<a> <b> c </a> </b>", "not the last that was opened"),
        ("<n translation='X'>a</n>", "cannot read the tag"),
        ('<n translation=" ">a</n>', "is empty"),
        ('<n translation="X||Y" prob="1">a</n>', "2 translation.*1 value"),
        ('<n translation="X" prob="-1">a</n>', "prob must be"),
        ('<n translation="X" span="0-1"/> a', "span must name"),
        ('<n translation="X">' + "a " * 21 + "</n>", "the limit is 20"),
        ("a <zone/>", "at least one word"),
        ('<ne entity="1">a</ne>', "not supported"),
        ("<a/>" * 1001, "over 1,000 tags"),
    ],
    ids=range(11),
)
def test_faulty_markup_is_refused_with_its_line(translations, line, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        translations(f"a\n{line}", "-xi", "exclusive")


def marked(line, chance):
    """With a given translation, and perhaps a zone and walls."""
    words = line.split()
    if len(words) < 4:
        return line
    start = chance.randrange(len(words) - 1)
    given = chance.choice(['"ein mann"', '"HUND"', '"mann||einem" prob="0.7||0.2"', '"in" prob="0.01"'])
    words[start] = f"<n translation={given}>{words[start]}"
    words[start + chance.randrange(2)] += "</n>"
    for _ in range(chance.randrange(3)):
        words[chance.randrange(len(words))] += " <wall/>"
    first, last = sorted(chance.sample(range(len(words)), 2))
    return " ".join([*words, f'<zone span="{first}-{last}"/>'])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("system", ["phrase", "hiero"])
def test_decoding_equals_a_real_moses(shared, moses_bin, monkeypatch, system, mode):
    command = [moses_bin.absolute() / "moses"]
    monkeypatch.chdir(shared / "moses-reference")
    chance, lines = random.Random(1), (shared / "moses-reference" / "input.en").read_text().splitlines()
    text = "".join(f"{marked(line, chance)}\n" for line in lines)
    # With -inputtype 3, a given translation crashes Moses.
    flags = ["-f", f"{system}/moses.ini", "-inputtype", "0", "-xml-input", mode, "-n-best-list", "-", "1"]
    theirs = parse_nbest(subprocess.run(command + flags, input=text, capture_output=True, text=True, check=True).stdout)
    ours = parse_nbest(run_decode(flags, text))
    assert ours.keys() == theirs.keys()
    for number, ((translation, features, *_),) in theirs.items():
        assert ours[number][0][0] == translation
        assert ours[number][0][1] == pytest.approx(features, abs=2e-3)
