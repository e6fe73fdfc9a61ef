"""Builds the parts of the subword system from a model's own corpus. Its index has the rows of the word-based one."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import numpy as np

from moses_ext.alignment.links import MAX_ALIGNED_TOKENS, Alignment
from moses_ext.model.draft import Draft
from moses_ext.model.opening import Model
from moses_ext.subwords.cutting import PieceCutter
from moses_ext.subwords.roles import CUTTER, MONO_TEXT, PREFIX
from moses_ext.text.learned.conservation import NumberWords, fixed_content
from moses_ext.text.numbered import NumberedText
from moses_ext.training.aligning_beside import aligned_beside
from moses_ext.training.language_models import add_language_model, add_monolingual_model, load_monolingual_text
from moses_ext.training.parts import AlignedCorpus, Sentences, add_index, aligned
from moses_ext.training.subcorpora import subcorpora_of
from moses_ext.util.progress import log

_LM_ORDER = 6
_Cuts = list[tuple[str, ...]]
"""The pieces of each token of a sentence."""


def add_subword_parts(draft: Draft, references: Sentences, threads: int | None) -> None:
    """`references` set the shares of the corpora in its language model."""
    model, size = Model.at(draft.folder, draft.manifest), draft.manifest.subwords
    log.info("Building the system of %s subwords.", f"{size:,}")
    index = model.index
    cutter = PieceCutter.learn(_counts(index.source) + _counts(index.target), _words_to_keep_whole(model), size)
    draft.add_part(CUTTER, cutter.save)
    pairs = _CutPairs(cutter, list(index.source), list(index.target))
    links = aligned(draft, pairs.source, pairs.target, "eflomal", 1, threads, PREFIX)
    links = pairs.with_fixed_links(links, index.alignment)
    corpus = AlignedCorpus(NumberedText.of(pairs.source), NumberedText.of(pairs.target), links)
    add_index(draft, corpus, index.extraction, threads, PREFIX)
    if model.has(MONO_TEXT):
        mono = NumberedText.of(map(cutter.cut_all, load_monolingual_text(model.part(MONO_TEXT))))
        add_monolingual_model(draft, mono, _LM_ORDER, PREFIX)
    dev = list(map(cutter.cut_all, references))
    add_language_model(draft, corpus.target, subcorpora_of(draft, len(index)), _LM_ORDER, dev, PREFIX)


def add_pairs_in_pieces(
    draft: Draft,
    old: Model,
    source: Sentences,
    target: Sentences,
    word_links: Alignment,
    seed: int,
    threads: int | None,
) -> None:
    """Extend the subword system of the `old` model, if it has one. The draft has the new pairs' provenance already."""
    if not old.has(CUTTER):
        return
    index = old.with_roles_from(PREFIX).index
    pairs = _CutPairs(PieceCutter.load(old.part(CUTTER)), source, target)
    links = aligned_beside(draft, index, pairs.source, pairs.target, seed, threads, PREFIX)
    links = pairs.with_fixed_links(links, word_links)
    grown = AlignedCorpus(index.source, index.target, index.alignment).followed_by(pairs.source, pairs.target, links)
    add_index(draft, grown, index.extraction, threads, PREFIX)
    add_language_model(draft, grown.target, subcorpora_of(draft, len(grown.source)), _LM_ORDER, prefix=PREFIX)


class _CutPairs:
    def __init__(self, cutter: PieceCutter, source: Sentences, target: Sentences) -> None:
        self._words = source, target
        self._cuts = [[_cuts(cutter, tokens) for tokens in side] for side in self._words]
        self.source, self.target = ([[piece for cut in cuts for piece in cut] for cuts in side] for side in self._cuts)

    def with_fixed_links(self, links: Alignment, word_links: Alignment) -> Alignment:
        """Numbers and literals keep the links that they have among the words, where the text gave those away."""
        is_fixed = cache(lambda token: bool(fixed_content(token)))
        changed = {}
        for row, (source, target) in enumerate(zip(*self._words, strict=True)):
            if not any(map(is_fixed, [*source, *target])):
                continue
            source_spans, target_spans = (_spans(side[row]) for side in self._cuts)
            changed[row] = [
                (given, written)
                for given, written in links[row].tolist()
                if not (is_fixed(self.source[row][given]) or is_fixed(self.target[row][written]))
            ]
            for given, written in word_links[row].tolist():
                if is_fixed(source[given]) or is_fixed(target[written]):
                    changed[row] += [(one, other) for one in source_spans[given] for other in target_spans[written]]
        return links.with_rows(changed)


def _cuts(cutter: PieceCutter, tokens: Sequence[str]) -> _Cuts:
    """A sentence that would be too long to align stays in words, so that it keeps its row."""
    cuts = list(map(cutter.cut, tokens))
    return cuts if sum(map(len, cuts)) <= MAX_ALIGNED_TOKENS else [(token,) for token in tokens]


def _spans(cuts: _Cuts) -> list[range]:
    ends = accumulate(map(len, cuts))
    return [range(end - len(cut), end) for cut, end in zip(cuts, ends, strict=True)]


def _counts(text: NumberedText) -> Counter[str]:
    return Counter(dict(zip(text.words[1:], np.bincount(text.tokens)[1:].tolist(), strict=True)))


def _words_to_keep_whole(model: Model) -> set[str]:
    """Names and loans, which the corpus copies at least half of the time, and the words for numbers."""
    seen, copied = Counter[str](), Counter[str]()
    for source, target in zip(model.index.source, model.index.target, strict=True):
        seen.update(set(source))
        copied.update(set(source) & set(target))
    numbers = NumberWords.load(model.part("writing")) if model.has("writing") else NumberWords()
    return {*(word for word, count in copied.items() if 2 * count >= seen[word]), *numbers.source, *numbers.target}
