"""How a model turns a line into tokens, and tokens back into a line."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Protocol

from moses_ext.text.constraints import Constraints


class Spelled(NamedTuple):
    """How a stored translation or a glossary writes a token. What is None is left to the model."""

    text: str | None
    gap: str | None = None
    """What stands between it and the token before."""


class Translation(NamedTuple):
    tokens: Sequence[str]
    links: list[tuple[int, int]] | None
    """(position in the source sentence, position in `tokens`); None if they are not known."""
    spelled: Mapping[int, Spelled] = MappingProxyType({})
    """By position in `tokens`."""


class Source(Protocol):
    """A line of input, with all that is needed to write its translation."""

    @property
    def sentences(self) -> Sequence[Sequence[str]]:
        """The tokens of each part that is translated on its own. None is empty."""
        ...

    @property
    def tokens(self) -> Sequence[str]:
        """Those of `sentences`, one after the other."""
        ...

    @property
    def constraints(self) -> Sequence[Constraints]:
        """For each of `sentences`."""
        ...

    @property
    def written(self) -> Sequence[Sequence[str]]:
        """For each of `sentences`, its tokens as the line spelled them. Empty where nothing needs that."""
        ...

    @property
    def needs_links(self) -> bool:
        """Whether `write` follows the translations' word links."""
        ...

    def write(self, translations: Sequence[Translation]) -> str:
        """The finished line, from a translation of each of `sentences`."""
        ...


class Codec(Protocol):
    def read(self, line: str, *, whole: bool = False) -> Source:
        """With `whole`, the line is one sentence, whatever it holds."""
        ...

    def reference_tokens(self, reference: str, source: str) -> Sequence[str]:
        """As the decoder would give that translation of `source`."""
        ...

    def spelling_of(self, reference: str, source: str) -> Sequence[Spelled]:
        """How the translation writes each of its `reference_tokens`."""
        ...

    def write_number(self, number: str) -> str:
        """One of the source language, as the target writes it."""
        ...

    def learn(self, source_tokens: Sequence[str], spellings: dict[str, dict[str, int]]) -> None:
        """Know the words of an added pair, before it is merged. `spellings` are the target's."""
        ...

    def standalone_tokens(self, line: str) -> Sequence[str]:
        """For a stock Moses, whose output nothing fills in afterwards."""
        ...

    def readable(self, tokens: Sequence[str], is_source: bool) -> list[str]:
        """Each token as text with any space before it, but without its capitals."""
        ...
