"""A model's reading and writing by the fixed rules. A line is always one sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from moses_ext.text.codec import Spelled, Translation
from moses_ext.text.constraints import Constraints
from moses_ext.text.escaping import unescape, unguard
from moses_ext.text.fixed.literals import INNER_SPACE
from moses_ext.text.fixed.output import Detokeniser
from moses_ext.text.fixed.recasing import Recaser
from moses_ext.text.fixed.spacing import spaces_before
from moses_ext.text.fixed.tokenising import Tokenised, Tokeniser


@dataclass(frozen=True)
class FixedCodec:
    source: Tokeniser
    target: Tokeniser
    recaser_folder: Path | None = None

    def read(self, line: str, *, whole: bool = False) -> "FixedSource":
        return FixedSource(self, self.source.tokenise(line))

    def reference_tokens(self, reference: str, source: str) -> Sequence[str]:
        return self.target.tokenise(reference).tokens

    def spelling_of(self, reference: str, source: str) -> Sequence[Spelled]:
        return [Spelled(unescape(token)) for token in self.target.tokenise(reference).cased]

    def write_number(self, number: str) -> str:
        return number

    def learn(self, source_tokens: Sequence[str], spellings: dict[str, dict[str, int]]) -> None:
        """Fixed rules do not depend on the corpus's words."""

    def standalone_tokens(self, line: str) -> Sequence[str]:
        return self.source.tokenise(line).tokens

    def readable(self, tokens: Sequence[str], is_source: bool) -> list[str]:
        tokeniser = self.source if is_source else self.target
        if tokeniser.tokenized:
            words = [unguard(token) for token in tokens]
            spaces = [position > 0 for position in range(len(words))]
        else:
            words = [unescape(token).replace(INNER_SPACE, " ") for token in tokens]
            spaces = spaces_before(words, tokeniser.language, [], "", "")
        return [f" {word}" if space else word for space, word in zip(spaces, words, strict=True)]

    @cached_property
    def detokeniser(self) -> Detokeniser:
        recaser = Recaser.load(self.recaser_folder) if self.recaser_folder else None
        return Detokeniser(self.target.language, self.target.tokenized, recaser, self.target.moses_compatible)


@dataclass(frozen=True)
class FixedSource:
    codec: FixedCodec
    line: Tokenised
    needs_links = False

    @property
    def sentences(self) -> Sequence[Sequence[str]]:
        return [self.line.tokens] if self.line.tokens else []

    @property
    def tokens(self) -> Sequence[str]:
        return self.line.tokens

    @property
    def constraints(self) -> Sequence[Constraints]:
        return [Constraints()] * len(self.sentences)

    @property
    def written(self) -> Sequence[Sequence[str]]:
        return [()] * len(self.sentences)

    def write(self, translations: Sequence[Translation]) -> str:
        tokens, _, spelled = translations[0] if translations else Translation([], None)
        texts = {position: text for position, (text, _) in spelled.items() if text}
        return self.codec.detokeniser.restore(tokens, self.line, texts)
