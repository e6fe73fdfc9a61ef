"""Cuts words into pieces by byte-pair encoding (Sennrich et al. 2016), and joins pieces again."""

import io
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from moses_ext.text.escaping import escape, unescape
from moses_ext.text.learned.conservation import fixed_content
from moses_ext.unknown.shapes import is_word
from moses_ext.util.arrays import load_words, save_words

JOINER = "&join;"
"""Before a piece that continues a word. No token starts so, since its ampersand would have been escaped."""
_MERGES_FILE, _WHOLE_FILE = "pieces.model", "whole.txt"
_WORD_START = "▁"
_RESERVED_PIECES = 4
_REMEMBERED_WORDS = 1 << 17


class PieceCutter:
    """One for both languages, so that a loan has the same pieces on either side. Only words are cut."""

    def __init__(self, merges: bytes, whole: Iterable[str]) -> None:
        from sentencepiece import SentencePieceProcessor

        self._merges, self._whole = merges, frozenset(whole)
        self._processor = SentencePieceProcessor(model_proto=merges)
        self.cut = lru_cache(_REMEMBERED_WORDS)(self._cut)

    @classmethod
    def learn(cls, counts: Mapping[str, int], whole: Collection[str], size: int) -> "PieceCutter":
        """With up to `size` pieces besides single characters. The tokens in `whole` are never cut."""
        from sentencepiece import SentencePieceTrainer

        words = {unescape(token): count for token, count in counts.items() if is_word(token) and token not in whole}
        words = words or {"a": 1}  # the trainer refuses an empty text
        written = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in sorted(words.items())),
            input_format="tsv",
            model_writer=written,
            model_type="bpe",
            vocab_size=size + len(set("".join(words))) + _RESERVED_PIECES,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            split_by_unicode_script=False,  # an apostrophe or a plus sign may be a letter
            num_threads=1,
            minloglevel=2,
        )
        return cls(written.getvalue(), whole)

    def save(self, folder: Path) -> None:
        (folder / _MERGES_FILE).write_bytes(self._merges)
        save_words(folder / _WHOLE_FILE, sorted(self._whole))

    @classmethod
    def load(cls, folder: Path) -> "PieceCutter":
        return cls((folder / _MERGES_FILE).read_bytes(), load_words(folder / _WHOLE_FILE))

    def cut_all(self, tokens: Iterable[str]) -> list[str]:
        return [piece for token in tokens for piece in self.cut(token)]

    def _cut(self, token: str) -> tuple[str, ...]:
        if token in self._whole or not is_word(token):
            return (token,)
        stretches: list[str] = []
        for stretch in self._processor.encode(unescape(token), out_type=str):
            text = stretch.removeprefix(_WORD_START)
            if stretches and text and _stays_with(stretches, text):
                stretches[-1] += text
            elif text:
                stretches.append(text)
        pieces = list(map(escape, stretches))
        if "".join(pieces) != token or any(map(fixed_content, pieces)):
            return (token,)
        return pieces[0], *(JOINER + piece for piece in pieces[1:])


def _stays_with(stretches: Sequence[str], text: str) -> bool:
    """An accent or a vowel sign stays with its letter, and a first piece grows until others can continue it."""
    return unicodedata.category(text[0]).startswith("M") or not is_word(escape(stretches[0]))


def joined(pieces: Sequence[str], sealed: Collection[str] = ()) -> tuple[list[str], list[int]]:
    """The tokens, and each piece's place among them.

    A piece continues only a word, and none of the `sealed` ones. Elsewhere it is a word of its own.
    """
    tokens: list[str] = []
    places = []
    for piece in pieces:
        text = piece.removeprefix(JOINER)
        if text != piece and tokens and tokens[-1] not in sealed and _can_go_on(tokens[-1]):
            tokens[-1] += text
        else:
            tokens.append(text)
        places.append(len(tokens) - 1)
    return tokens, places


_can_go_on = lru_cache(_REMEMBERED_WORDS)(is_word)
