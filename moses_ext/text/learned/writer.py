"""Writes the decoder's tokens as text of the target language."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moses_ext.text.codec import Translation
from moses_ext.text.learned.capitals import Capitals
from moses_ext.text.learned.code_points import CodePoints
from moses_ext.text.learned.context_counts import ContextCounts
from moses_ext.text.learned.corpus import ScannedPairs
from moses_ext.text.learned.enclosures import Enclosures
from moses_ext.text.learned.filling import filled_words
from moses_ext.text.learned.gaps import set_gaps
from moses_ext.text.learned.lines import Kind, Line, Word, words_of
from moses_ext.text.learned.literals import in_output_order
from moses_ext.text.learned.numbers import NumberStyle
from moses_ext.text.learned.pairing import is_quote
from moses_ext.text.learned.slots import CLASS_TOKENS
from moses_ext.text.learned.spacing import Spacing
from moses_ext.text.learned.spelling import Spelling
from moses_ext.text.learned.spelling_counting import updated_spelling
from moses_ext.text.learned.stray_marks import without_stray_marks
from moses_ext.util.files import write_text

# Habits show in far less text than spellings do.
_SAMPLED_WORDS = 800_000
_FILE = "writing.json"


@dataclass
class Writer:
    """All that the corpus shows of how translations are written. More pairs can be added to it."""

    spelling: Spelling
    capitals: Capitals
    spacing: Spacing
    enclosures: Enclosures
    code_points: CodePoints
    source_numbers: NumberStyle
    numbers: NumberStyle
    appended_accelerators: int = 0
    """Those in brackets after the text, less those inside a word."""

    @classmethod
    def untaught(cls, source_language: str, language: str, clitics: Sequence[str]) -> "Writer":
        """It has only the fallback rules. The languages may have regions, which matter for numbers."""
        bare_source, bare = source_language.split("-")[0], language.split("-")[0]
        numbers = NumberStyle(source_language), NumberStyle(language)
        return cls(
            Spelling(), Capitals(bare_source, bare), Spacing(bare, clitics), Enclosures(), CodePoints(), *numbers
        )

    def save(self, folder: Path) -> None:
        stored = json.dumps(self, default=_fields_of, ensure_ascii=False, separators=(",", ":"))
        write_text(folder / _FILE, stored)
        self.spelling.contexts.save(folder)

    @classmethod
    def load(cls, folder: Path) -> "Writer":
        stored = json.loads((folder / _FILE).read_bytes())
        spelling = stored["spelling"]
        contexts = ContextCounts.of(spelling["contexts"]) if "contexts" in spelling else ContextCounts.load(folder)
        return cls(
            Spelling(spelling["forms"], contexts, spelling["apostrophes"]),
            Capitals(**stored["capitals"]),
            Spacing(**stored["spacing"]),
            Enclosures(**stored["enclosures"]),
            CodePoints(**stored["code_points"]),
            NumberStyle(**stored["source_numbers"]),
            NumberStyle(**stored["numbers"]),
            stored["appended_accelerators"],
        )

    def updated(
        self, pairs: ScannedPairs, written_target: Callable[[int], str], origins: NDArray[np.uint8] | None = None
    ) -> "Writer":
        """`written_target` gives a row's line as it was before scanning. See `updated_spelling` for `origins`."""
        rows = range(0, len(pairs), len(pairs.target.numbers) // _SAMPLED_WORDS + 1)
        sample = [(pairs.source[row], pairs.target[row]) for row in rows]
        spelling = updated_spelling(self.spelling, pairs, origins)
        return Writer(
            spelling,
            self.capitals.updated(sample, spelling),
            self.spacing.updated(words_of(target) for _, target in sample),
            self.enclosures.updated(sample),
            self.code_points.updated(list(map(written_target, rows))),
            self.source_numbers.updated(pairs.source),
            self.numbers.updated(pairs.target),
            self.appended_accelerators + int(pairs.appended_accelerators.sum()),
        )

    def line(self, source: Line, tokens: Sequence[str], translations: Mapping[range, Translation]) -> list[Word]:
        """The words of a line's translation, spelled and spaced, from the translation of each of its sentences."""
        words: list[Word] = []
        for sentence, translation in translations.items():
            written = self._sentence(source, tokens, sentence, translation)
            if words and written:
                written[0].gap = self._between_sentences(words, written, source.gaps[sentence.start])
            words += written
        literals = [word for word in words if word.kind is Kind.LITERAL]
        in_source = sorted(literals, key=lambda word: word.copy_of or 0)
        index_of = {word.copy_of: index for index, word in enumerate(in_source)}
        texts = in_output_order([word.text for word in in_source], [index_of[word.copy_of] for word in literals])
        for word, text in zip(literals, texts, strict=True):
            word.text = text
        return words

    def _sentence(self, source: Line, tokens: Sequence[str], sentence: range, translation: Translation) -> list[Word]:
        if all(tokens[position] in CLASS_TOKENS for position in sentence):  # there is nothing to translate
            translation = Translation(tokens[sentence.start : sentence.stop], None)
        words = filled_words(translation, source, tokens, sentence)
        are_paired = self.enclosures.repair(words, source, sentence)
        words = without_stray_marks(words)
        for word, following in zip(words, [*words[1:], None], strict=False):
            if word.kind is not Kind.NUMBER:
                continue
            if following and following.token.isalpha() and following.copy_of is None:
                following.token = following.text = self.numbers.ending_for(word.text, following.token)
            word.text = self.numbers.write(word.text, self.source_numbers)
        self.capitals.apply(words, self.spelling, source, sentence)
        set_gaps(words, self.spacing, source, are_paired)
        self._encode(words)
        if translation.spelled:
            _spell_as_given(words)
        # A sentence's unlinked first and last words belong inside tags that enclose all of it.
        if words and not words[0].sources:
            words[0].sources = (sentence.start,) if _is_enclosed_whole(source, sentence) else ()
        if words and not words[-1].sources:
            words[-1].sources = (sentence.stop - 1,) if _is_enclosed_whole(source, sentence) else ()
        return words

    def without_source(self, words: Sequence[Word]) -> None:
        """Spell and space words that translate nothing. They get no capitals."""
        for word in words:
            if word.kind is None:
                word.text = self.spelling.with_apostrophe(word.text)
            elif word.kind is Kind.NUMBER and word.text not in CLASS_TOKENS:
                word.text = self.numbers.write(word.text, self.numbers)
        set_gaps(words, self.spacing)
        self._encode(words)

    def _encode(self, words: Sequence[Word]) -> None:
        for word in words:
            if word.kind is None:
                word.text = self.code_points.encode(word.text)

    def _between_sentences(self, before: Sequence[Word], after: Sequence[Word], source_gap: str) -> str:
        if "\t" in source_gap:
            return source_gap
        around = [replace(before[-1]), replace(after[0])]
        set_gaps(around, self.spacing)
        is_wide = any("\u3000" <= character <= "\uffef" for character in around[0].text + around[1].text)
        return around[1].gap if is_wide else " "


def _spell_as_given(words: Sequence[Word]) -> None:
    """Quotes keep their given form only if all do, so that they still pair up."""
    keeps_quotes = all(word.spelled for word in words if is_quote(word.text))
    for position, word in enumerate(words):
        if not word.spelled:
            continue
        text, gap = word.spelled
        if text and not word.kind and (keeps_quotes or not is_quote(word.text)):
            word.text = text
        if gap is not None and position and words[position - 1].spelled:
            word.gap = gap


def _fields_of(counts: Any) -> dict[str, Any]:
    """Unlike `asdict`, it copies nothing. Arrays are left out."""
    values = {field.name: getattr(counts, field.name) for field in fields(counts)}
    return {name: value for name, value in values.items() if not isinstance(value, ContextCounts)}


def _is_enclosed_whole(source: Line, sentence: range) -> bool:
    return any(span.start <= sentence.start and sentence.stop <= span.end for span in source.spans)
