"""Builds the parts by which a model reads and writes raw text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from moses_ext.alignment.links import Alignment
from moses_ext.memory.segments import save_segments
from moses_ext.model.draft import Draft
from moses_ext.model.opening import Model
from moses_ext.text.learned.conservation import NumberWords
from moses_ext.text.learned.lines import Line
from moses_ext.text.learned.numbers import value_of
from moses_ext.text.learned.slots import is_small
from moses_ext.text.learned.writer import Writer
from moses_ext.training.parts import AlignedCorpus
from moses_ext.training.preparation import Lines, RawCorpus
from moses_ext.util.progress import step


def add_writing(
    draft: Draft, text: RawCorpus, corpus: AlignedCorpus, earlier: Model | None = None, made_up: Lines = ((), ())
) -> None:
    """`corpus` has the pairs of the `earlier` model, if any, and then `text`.

    Back-translated pairs, `made_up`, follow them in the index. They are stored, but teach nothing about writing.
    """

    def links_of(row: int) -> list[list[int]]:
        return corpus.alignment[len(corpus.alignment) - len(text.scanned) + row].tolist()

    def build(folder: Path) -> None:
        rules, number_words = text.rules, _number_words(corpus)
        if earlier:
            writer = Writer.load(earlier.part("writing"))
        else:
            writer = Writer.untaught(*draft.manifest.languages, rules.target.clitics)
            small_numbers = _small_numbers(text, corpus.alignment, number_words)
            rules = replace(rules, slots=rules.slots.with_spelled_out(small_numbers))
        rules.save(folder)
        writer.updated(text.scanned, text.written[1], links_of).save(folder)
        number_words.save(folder)

    with step("Learning how the target is written"):
        draft.add_part("writing", build)
    written = [*text.written[0], *made_up[0]], [*text.written[1], *made_up[1]]
    draft.add_part("segments", partial(save_segments, written, earlier.segments if earlier else None))


def _small_numbers(text: RawCorpus, alignment: Alignment, words: NumberWords) -> Iterator[tuple[Line, int, bool]]:
    """The links tell a number that was spelled out from one that was left out, as the 9 of an era's year may be."""
    for row, (source, target, _) in enumerate(text.scanned):
        for position in source.kinds:
            if is_small(source.tokens[position]):
                linked = [target.tokens[written] for given, written in alignment[row].tolist() if given == position]
                yield source, position, value_of(source.tokens[position]) in map(words.target.get, linked)


def _number_words(corpus: AlignedCorpus) -> NumberWords:
    counts = np.bincount(corpus.source.tokens).tolist()
    return NumberWords.learn(_links_of_numbers(corpus), Counter(dict(zip(corpus.source.words, counts, strict=True))))


def _links_of_numbers(corpus: AlignedCorpus) -> Iterator[tuple[str, str, int]]:
    """Each two words that are linked, one of them in digits, with how often they are."""
    sides, links_per_pair = (corpus.source, corpus.target), np.diff(corpus.alignment.starts)
    linked, has_number = [], np.zeros(len(corpus.alignment.links), bool)
    for column, side in enumerate(sides):
        words = side.tokens[np.repeat(side.starts[:-1], links_per_pair) + corpus.alignment.links[:, column]]
        linked.append(words)
        has_number |= np.array([word.isdecimal() for word in side.words])[words]
    distinct, counts = np.unique(np.column_stack(linked)[has_number], axis=0, return_counts=True)
    for (source, target), count in zip(distinct.tolist(), counts.tolist(), strict=True):
        yield corpus.source.words[source], corpus.target.words[target], count
