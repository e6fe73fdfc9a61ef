from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from moses_ext.text import batches
from moses_ext.text.learned.corpus import PairScanner
from moses_ext.text.learned.scanning import Scanner, clean
from moses_ext.text.learned.word_rules import WordRules

PIECES = ["Ana", "dr.", "it's", "12", "000", "3,5", "京都の寺", "(", ".", " ", " ", " ", "\t", "%s", "<b>", "</b>", "_"]
LINES = st.lists(st.sampled_from(PIECES), max_size=9).map("".join)


def scanner(spaced_numbers=False):
    return Scanner(WordRules("ja", clitics=["'s"], abbreviations=["dr"], spaced_numbers=spaced_numbers))


@given(LINES, st.booleans())
def test_the_shortcut_for_plain_lines_changes_nothing(line, spaced_numbers):
    quick = scanner(spaced_numbers).scan(clean(line))
    with patch.object(Scanner, "_is_plain", return_value=False):
        assert scanner(spaced_numbers).scan(clean(line)) == quick


@given(st.lists(st.tuples(LINES, LINES), min_size=1, max_size=5))
def test_lines_come_back_from_their_arrays_across_batches_and_selections(pairs):
    scanners = PairScanner(scanner(), scanner())
    with patch.object(batches, "_BATCH_LINES", 2):
        scanned = scanners.scan_all(*zip(*pairs, strict=True), threads=1)
    backwards = scanned.select(range(len(pairs))[::-1])
    expected = [scanners.scan(pair)[:2] for pair in reversed(pairs)]
    assert list(zip(backwards.source, backwards.target, strict=True)) == expected
