"""From a line of text to the tokens that the decoder sees."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from moses_ext.text.batches import map_lines
from moses_ext.text.escaping import escape, guard, unescape
from moses_ext.text.fixed.literals import is_literal
from moses_ext.text.fixed.truecasing import Truecaser
from moses_ext.text.languages import normalise_language
from moses_ext.util.progress import log

_MOST_FOREIGN_SHARE = 0.02
_GIVEN_TOKEN = re.compile(r"[^ \t\r\n\v\f]+")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


@dataclass(frozen=True, slots=True)
class Tokenised:
    """`tokens` go to the decoder; `cased` are the same before lowercasing. Both are escaped.

    `text` is the cleaned line, in `language`, from which the translation takes its spacing.
    """

    tokens: list[str]
    cased: list[str]
    text: str = ""
    language: str = ""


class Tokeniser:
    """Cleans, cuts, escapes and lowercases.

    With `tokenized`, text is only split at spaces and tabs, and guarded against what would break Moses.
    A Moses `truecase_model` takes the place of lowercasing. `moses_compatible` cuts words exactly as
    `moses_tokeniser` does, for a system that was trained on its output.
    """

    def __init__(
        self,
        language: str,
        tokenized: bool = False,
        truecase_model: Path | None = None,
        moses_compatible: bool = False,
        moses_tokeniser: str = "sacremoses",
    ) -> None:
        self.language = normalise_language(language)
        self.tokenized = tokenized
        self.moses_compatible = moses_compatible
        self._moses_tokeniser = moses_tokeniser
        self._truecaser = Truecaser(truecase_model) if truecase_model else None

    def tokenise(self, line: str) -> Tokenised:
        """The tokens of one line, with what is needed to give its translation case and spaces."""
        if self.tokenized:
            tokens = _given_tokens(line)
            return Tokenised(tokens, tokens, line, self.language)
        text, words = self._cut(line)
        forms = [_forms(word) for word in words]
        cased = [cased_form for cased_form, _ in forms]
        tokens = self._truecaser.apply(cased) if self._truecaser else [lowered for _, lowered in forms]
        return Tokenised(tokens, cased, text, self.language)

    def tokenise_all(self, lines: Sequence[str], threads: int | None = None) -> list[Tokenised]:
        """`tokenise` for each line, in several processes when there are enough lines to pay for them."""
        return map_lines(self.tokenise, lines, f"Tokenising {self.language}", 1 if self.tokenized else threads)

    def _cut(self, line: str) -> tuple[str, list[str]]:
        """The cleaned line, and its words."""
        from moses_ext.text.fixed.moses_script import squeeze
        from moses_ext.text.fixed.words import SACREMOSES, clean, moses_cutter, word_cutter

        if not self.moses_compatible:
            text = clean(line)
            return text, word_cutter(self.language)(text)
        # Moses normalises nothing, so its tables hold words in whatever form the corpus had.
        text = squeeze(_CONTROL.sub("", line) if self._moses_tokeniser == SACREMOSES else line)
        return text, moses_cutter(self.language, self._moses_tokeniser)(text)


def warn_of_foreign_spelling(words: Sequence[str], name: object) -> None:
    """Warn of a user's vocabulary that was not lowercased and normalised as raw text is here."""
    foreign = [w for w in words if w != unicodedata.normalize("NFC", w.lower()) and not is_literal(unescape(w))]
    if len(foreign) > _MOST_FOREIGN_SHARE * len(words):
        log.warning(
            "%d of the %d words of %s, such as %r, have capitals or are not in Unicode's form NFC, and will never "
            "match. Build it from lowercased NFC text, or give --tokenized.",
            len(foreign),
            len(words),
            name,
            foreign[0],
        )


@lru_cache(maxsize=1 << 16)
def _forms(word: str) -> tuple[str, str]:
    """The word escaped, and lowercased too. Interned, so that a corpus holds each word once."""
    cased = sys.intern(escape(word))
    lowered = cased if is_literal(word) else sys.intern(cased.lower())
    return cased, lowered


def _given_tokens(line: str) -> list[str]:
    if _CONTROL.search(line):
        # A token of controls alone keeps its place, because the user's word alignment counts it.
        line = " ".join(_CONTROL.sub("", token) or "\ufffd" for token in _GIVEN_TOKEN.findall(line))
    return list(map(sys.intern, _GIVEN_TOKEN.findall(guard(line))))
