"""What every test-set format offers."""

from collections.abc import Sequence
from typing import Protocol, Self


class Wrappable(Protocol):
    """Languages are codes as the user typed them; None accepts the only one that the file has."""

    def sources(self, language: str | None, target_language: str | None) -> list[str]:
        """The source segments that references go with."""

    def references(self, language: str | None, source_language: str | None = None) -> list[list[str]]:
        """One list of segments for each reference."""

    def hypotheses(self, language: str | None) -> list[str]:
        """The segments of the one system whose output the file holds."""

    def to_translate(self, src_lang: str, tgt_lang: str) -> list[str]:
        """Every line that a submission must translate. Refuses a file that cannot give a valid one."""

    def wrap(self, translations: Sequence[str], team: str, src_lang: str, tgt_lang: str) -> bytes:
        """The submission, given a translation for each line of `to_translate`."""

    def is_answered_by(self, submission: Self, translations: Sequence[str], src_lang: str, tgt_lang: str) -> bool:
        """Whether what `wrap` gave, read back as `submission`, is a whole translation of this set."""
