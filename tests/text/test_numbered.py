from collections import Counter
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from moses_ext.text.numbered import NumberedText
from moses_ext.util import ragged


@given(st.lists(st.lists(st.integers(-3, 9))))
def test_keys_are_counted_across_blocks_and_merges(blocks):
    with patch.object(ragged, "_FEWEST_KEYS_MERGED", 2):
        keys, counts = ragged.counted(np.array(block, np.int64) for block in blocks)
    expected = Counter(key for block in blocks for key in block)
    assert list(zip(keys.tolist(), counts.tolist(), strict=True)) == sorted(expected.items())


@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=4), min_size=1), st.lists(st.integers(0, 99)))
def test_selected_sentences_are_numbered_as_if_they_were_all(sentences, picks):
    rows = [pick % len(sentences) for pick in picks]
    with patch.object(ragged, "_ROWS_AT_ONCE", 2):
        selected = NumberedText.of(sentences).select(rows)
    expected = NumberedText.of(sentences[row] for row in rows)
    assert (selected.words, selected.tokens.tolist()) == (expected.words, expected.tokens.tolist())
    assert list(selected) == [sentences[row] for row in rows]
