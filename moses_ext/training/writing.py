"""Builds the parts by which a model reads and writes raw text."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.counting import link_counts
from moses_ext.alignment.links import Alignment
from moses_ext.memory.segments import Segments, save_segments
from moses_ext.model.draft import Draft
from moses_ext.model.opening import Model
from moses_ext.text.learned.conservation import NumberWords
from moses_ext.text.learned.corpus import ScannedPairs
from moses_ext.text.learned.numbers import value_of
from moses_ext.text.learned.slots import SlotRules, is_small
from moses_ext.text.learned.writer import Writer
from moses_ext.training.parts import AlignedCorpus
from moses_ext.training.preparation import Lines, RawCorpus
from moses_ext.util.progress import step
from moses_ext.util.ragged import row_blocks


def add_segments(draft: Draft, text: RawCorpus, earlier: Model | None = None, made_up: Lines = ((), ())) -> None:
    """Those of the `earlier` model, if any, then `text`, and then the back-translated pairs, `made_up`."""
    written = [*text.written[0], *made_up[0]], [*text.written[1], *made_up[1]]
    draft.add_part("segments", partial(save_segments, written, earlier.segments if earlier else None))


def add_writing(draft: Draft, text: RawCorpus, corpus: AlignedCorpus, earlier: Model | None = None) -> None:
    """`corpus` has the pairs of the `earlier` model, if any, and then `text`. The draft has their segments."""
    rows = range(len(corpus.alignment) - len(text.scanned), len(corpus.alignment))
    segments = Segments(draft.path("segments"))

    def build(folder: Path) -> None:
        rules, number_words = text.rules, _number_words(corpus)
        links = corpus.alignment.block(slice(rows.start, rows.stop))
        if earlier:
            writer = Writer.load(earlier.part("writing"))
        else:
            writer = Writer.untaught(*draft.manifest.languages, rules.target.clitics)
            rules = replace(rules, slots=_with_spelled_out(rules.slots, text.scanned, links, number_words))
        rules.save(folder)
        writer.updated(text.scanned, lambda row: segments[rows[row]][1], _origins(text.scanned, links)).save(folder)
        number_words.save(folder)

    with step("Learning how the target is written"):
        draft.add_part("writing", build)


def _origins(pairs: ScannedPairs, alignment: Alignment) -> NDArray[np.uint8]:
    """For each place of the target, the first source position that it is linked to, counted from 1; 0 for none."""
    origins = np.zeros(len(pairs.target.numbers), np.uint8)
    for rows in row_blocks(len(alignment)):
        places = alignment.places_in_block(1, pairs.target.starts, rows)
        origins[places[::-1]] = alignment.block(rows).links[::-1, 0] + 1  # the last assignment holds
    return origins


def _with_spelled_out(slots: SlotRules, pairs: ScannedPairs, alignment: Alignment, words: NumberWords) -> SlotRules:
    """The links tell a number that was spelled out from one that was left out, as the 9 of an era's year may be."""
    source, target = pairs.source, pairs.target
    is_small_number = source.by_form(lambda form: form.kind and is_small(form.token))
    is_number_word = target.by_form(lambda form: form.token in words.target)
    spelled_out: set[int] = set()
    for rows in row_blocks(len(alignment)):
        given = alignment.places_in_block(0, source.starts, rows)
        written = alignment.places_in_block(1, target.starts, rows)
        may_be = is_small_number[source.numbers[given]] & is_number_word[target.numbers[written]]
        given, written = given[may_be], written[may_be]
        links = zip(given.tolist(), source.forms_at(given), target.forms_at(written), strict=True)
        spelled_out |= {place for place, number, word in links if words.target[word.token] == value_of(number.token)}
    places = np.flatnonzero(is_small_number[source.numbers])
    return slots.with_spelled_out(source, places, (place in spelled_out for place in places.tolist()))


def _number_words(corpus: AlignedCorpus) -> NumberWords:
    source, target = corpus.source, corpus.target
    linked = link_counts(source, target, corpus.alignment)
    source_digits, target_digits = (np.array([word.isdecimal() for word in side.words]) for side in (source, target))
    has_number = source_digits[linked.sources] | target_digits[linked.targets]
    rows = zip(*(column[has_number].tolist() for column in linked), strict=True)
    links = ((source.words[given], target.words[written], count) for given, written, count in rows)
    return NumberWords.learn(links, Counter(dict(zip(source.words, source.counts().tolist(), strict=True))))
