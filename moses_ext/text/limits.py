"""The stated limits on text. docs/formats.md says what happens beyond each."""

from collections.abc import Sequence

from moses_ext.errors import InputError

MAX_LINE_BYTES = 1_000_000
MAX_WHOLE_FILE_BYTES = 500_000_000  # unzipped, of a test set, a gettext catalogue or a truecasing model
MAX_MEMORY_FILE_BYTES = 4_000_000_000  # of a translation memory: TMX, XLIFF or a table
MAX_TOKEN_CHARS = 1_000
MAX_SENTENCE_TOKENS = 100
MAX_TRAINING_TOKENS = 80


def check_token_lengths(tokens: Sequence[str], name: object, line: int) -> None:
    """Refuse a line of the input `name` that holds a token beyond the limit."""
    longest = max(tokens, key=len, default="")
    if len(longest) > MAX_TOKEN_CHARS:
        raise InputError(
            f"{name}, line {line}: the token {longest[:20]!r}... has {len(longest):,} characters, "
            f"and the limit is {MAX_TOKEN_CHARS:,}. Remove it or break it up."
        )
