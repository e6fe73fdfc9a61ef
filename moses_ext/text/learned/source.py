"""A line of input, taken apart for translating and put together again around its translation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from moses_ext.text.codec import Translation
from moses_ext.text.constraints import Constraints
from moses_ext.text.learned.accelerators import Accelerator, add_accelerator
from moses_ext.text.learned.lines import Line, Word
from moses_ext.text.learned.messages import Message
from moses_ext.text.learned.projection import with_tags
from moses_ext.text.learned.writer import Writer
from moses_ext.text.learned.zones import zones_of
from moses_ext.text.limits import MAX_SENTENCE_TOKENS

_MARKUP_CHARACTER = re.compile("""[&<>"']""")


@dataclass(frozen=True)
class Choices:
    """An ICU message, with each of its branches as a line of its own."""

    message: Message
    branches: Sequence["LearnedSource"]


@dataclass(frozen=True)
class LearnedSource:
    writer: Writer
    line: Line
    line_tokens: Sequence[str]
    """What the decoder gets for each word of `line`."""
    ranges: Sequence[range]
    """The sentences of `line`."""
    edges: tuple[str, str] = ("", "")
    """The white space before and after the text."""
    accelerator: Accelerator | None = None
    entities: dict[str, str] = field(default_factory=dict)
    choices: dict[int, Choices] = field(default_factory=dict)
    """By their positions in `line`, where each is one literal."""
    needs_links = True

    @cached_property
    def sentences(self) -> Sequence[Sequence[str]]:
        """Those of the line, then those of its messages' branches."""
        own = [self.line_tokens[sentence.start : sentence.stop] for sentence in self.ranges]
        return own + [sentence for branch in self._branches for sentence in branch.sentences]

    @property
    def constraints(self) -> Sequence[Constraints]:
        # A longer sentence is decoded in pieces, which a zone might straddle.
        own = [zones_of(self.line, part) if len(part) <= MAX_SENTENCE_TOKENS else Constraints() for part in self.ranges]
        return own + [constraints for branch in self._branches for constraints in branch.constraints]

    @property
    def written(self) -> Sequence[Sequence[str]]:
        own = [self.line.words[sentence.start : sentence.stop] for sentence in self.ranges]
        return own + [words for branch in self._branches for words in branch.written]

    @property
    def _branches(self) -> list["LearnedSource"]:
        return [branch for choices in self.choices.values() for branch in choices.branches]

    @cached_property
    def tokens(self) -> Sequence[str]:
        return [token for sentence in self.sentences for token in sentence]

    def write(self, translations: Sequence[Translation]) -> str:
        return self._write(iter(translations))

    def _write(self, translations: Iterator[Translation]) -> str:
        by_sentence = dict(zip(self.ranges, islice(translations, len(self.ranges)), strict=True))
        words = self.writer.line(self.line, self.line_tokens, by_sentence)
        messages = {position: _write_message(choices, translations) for position, choices in self.choices.items()}
        for word in words:
            if word.kind and word.copy_of in messages:
                word.text = messages[word.copy_of]
            elif not word.kind and self.entities:
                word.text = _MARKUP_CHARACTER.sub(lambda mark: self.entities.get(mark[0], mark[0]), word.text)
        if self.accelerator:
            self._add_accelerator(words, self.accelerator)
        return self.edges[0] + with_tags(words, self.line.spans, len(self.line.words)) + self.edges[1]

    def _add_accelerator(self, words: list[Word], accelerator: Accelerator) -> None:
        marked = [position for position, word in enumerate(self.line.words) if word == accelerator.plain_word]
        balance = self.writer.appended_accelerators
        add_accelerator(words, accelerator, marked, appended=balance > 0 if balance else None)


def _write_message(choices: Choices, translations: Iterator[Translation]) -> str:
    texts = [branch._write(translations) for branch in choices.branches]
    return "".join(syntax + text for syntax, text in zip(choices.message.syntax, [*texts, ""], strict=True))
