"""What a network learns from: the corpus in pieces, with its lexicon and examples."""

from dataclasses import dataclass, replace

from moses_ext.neural.corpus import Corpus, Integers, Side
from moses_ext.neural.examples import Examples
from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.subwords import Subwords
from moses_ext.text.numbered import NumberedText


@dataclass(frozen=True)
class AlignedWords:
    source: NumberedText
    target: NumberedText
    links: Integers
    starts: Integers
    backwards: bool
    """Whether the target is read from its end."""

    def in_pieces(self, subwords: Subwords, dropout: float = 0.0, seed: int = 0) -> Corpus:
        source = Side(self.source, subwords, dropout=dropout, seed=seed)
        target = Side(self.target, subwords, self.backwards, dropout, seed + 1)
        return Corpus.align(source, target, self.links, self.starts)


@dataclass(frozen=True)
class Lessons:
    """Every member of an ensemble has the same."""

    words: AlignedWords
    subwords: Subwords
    corpus: Corpus
    lexicon: Lexicon
    examples: Examples | None
    rows: Integers
    held_out: Integers

    def cut_at_random(self, dropout: float, seed: int) -> "Lessons":
        """With some words in smaller pieces (Provilkov et al. 2020). The lexicon and the examples follow them."""
        corpus, size = self.words.in_pieces(self.subwords, dropout, seed), len(self.subwords)
        lexicon = Lexicon.count(*corpus.linked_pieces(self.rows), size)
        return replace(
            self, corpus=corpus, lexicon=lexicon, examples=self.examples and self.examples.recut(corpus, size)
        )
