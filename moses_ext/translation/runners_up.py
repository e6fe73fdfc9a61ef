"""The translations of a line that came after the chosen one."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from moses_ext.text.codec import Source
from moses_ext.translation.result import Result, result_of
from moses_ext.translation.selection import Selection


class _Variant(NamedTuple):
    """The chosen translation, with another entry for some pieces."""

    loss: float
    changes: tuple[tuple[int, int], ...]
    """(piece, entry)."""


def runners_up(source: Source, sentences: Sequence[Sequence[Selection]], chosen: Result, size: int) -> list[Result]:
    """Fewer than `size` results by falling score, whose texts differ from each other and from the chosen one.

    In a line of several sentences or pieces, they are the changes to the chosen entries that lose least.
    """
    variants = [_Variant(0.0, ())]
    for number, piece in enumerate(piece for sentence in sentences for piece in sentence):
        changed = [_with_change(variants, number, entry, loss) for entry, loss in _other_entries(piece)]
        variants = list(islice(heapq.merge(variants, *changed), size))
    results = [result_of(source, _changed(sentences, dict(variant.changes))) for variant in variants[1:]]
    by_text = {chosen.text: chosen}
    for result in sorted(results, key=lambda result: -result.score):
        by_text.setdefault(result.text, result)
    return list(by_text.values())[1:]


def _other_entries(piece: Selection) -> list[tuple[int, float]]:
    """Each with its distance from the highest score, which after MBR need not be the chosen entry's."""
    losses = (piece.scores.max() - piece.scores).tolist()
    return [
        (entry, loss)
        for entry, loss in enumerate(losses)
        if entry != piece.best and np.isfinite(loss) and piece.is_allowed(entry)
    ]


def _with_change(variants: Sequence[_Variant], piece: int, entry: int, loss: float) -> Iterator[_Variant]:
    for variant in variants:
        yield _Variant(variant.loss + loss, (*variant.changes, (piece, entry)))


def _changed(sentences: Sequence[Sequence[Selection]], entries: dict[int, int]) -> list[list[Selection]]:
    numbers = count()
    return [
        [replace(piece, best=entries.get(next(numbers), piece.best)) for piece in sentence] for sentence in sentences
    ]
