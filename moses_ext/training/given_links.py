"""A user's word alignment of raw text. It counts Moses-like tokens, which no corpus can shift, and ours may differ."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.text.escaping import unescape
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.training.corpus_files import CorpusFiles

Sentences = Sequence[Sequence[str]]


def read_links_of_raw_text(
    files: CorpusFiles,
    languages: tuple[str, str],
    lines: tuple[Sequence[str], Sequence[str]],
    tokens: tuple[Sentences, Sentences],
    keep: NDArray[np.bool_],
    threads: int | None,
) -> Alignment | None:
    """The links between `tokens` for the kept pairs; None if the user gave no alignment."""
    if not files.alignments:
        return None
    source, target = (
        [line.tokens for line in Tokeniser(language).tokenise_all(side, threads)]
        for language, side in zip(languages, lines, strict=True)
    )
    given = files.read_links(list(map(len, source)), list(map(len, target)), keep)
    assert given is not None
    changed = {}
    for kept_row, row in enumerate(np.flatnonzero(keep).tolist()):
        if source[row] == list(tokens[0][row]) and target[row] == list(tokens[1][row]):
            continue
        sources, targets = _counterparts(source[row], tokens[0][row]), _counterparts(target[row], tokens[1][row])
        links = given[kept_row].tolist()
        changed[kept_row] = [(new, other) for old, to in links for new in sources[old] for other in targets[to]]
    return given.with_rows(changed)


def _counterparts(old: Sequence[str], new: Sequence[str]) -> list[set[int]]:
    """For each old token, the positions of the new ones that share characters with it."""
    (old_text, old_owners), (new_text, new_owners) = _characters(old), _characters(new)
    if old_text == new_text:
        blocks = [(0, 0, len(old_text))]
    else:
        blocks = list(SequenceMatcher(None, old_text, new_text).get_matching_blocks())
    places: list[set[int]] = [set() for _ in old]
    for old_start, new_start, size in blocks:
        for offset in range(size):
            places[old_owners[old_start + offset]].add(new_owners[new_start + offset])
    return places


def _characters(tokens: Sequence[str]) -> tuple[str, list[int]]:
    """The text without spaces, and for each of its characters the position of its token."""
    words = [unescape(token) for token in tokens]
    return "".join(words), [position for position, word in enumerate(words) for _ in word]
