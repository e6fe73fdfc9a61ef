"""One subword vocabulary for both languages, so that a name has the same pieces on either side."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

import numpy as np
import sentencepiece
from numpy.typing import NDArray

from moses_ext.native._core import cut_at_random

END = 0  # Ends every sentence, starts the decoder and pads batches.
_WORD_START = "▁"
_BYTES_AND_MARKS = 260
_REMEMBERED_WORDS = 100_000


class Subwords:
    """A sentencepiece model whose pieces are renumbered by falling frequency in the predicted language."""

    def __init__(self, serialized: bytes, order: NDArray[np.int64]) -> None:
        self.serialized, self.order = serialized, order
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)
        self._rank: list[int] = np.argsort(order).tolist()
        self._remembered = lru_cache(_REMEMBERED_WORDS)(self.split)

    @classmethod
    def learn(cls, given: Mapping[str, int], predicted: Mapping[str, int], size: int) -> "Subwords":
        """Learn up to `size` pieces, besides single characters and bytes, from both sides' word counts."""
        words = Counter(given) + Counter(predicted)
        written = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in sorted(words.items())),
            input_format="tsv",
            model_writer=written,
            model_type="bpe",
            vocab_size=size + len(set("".join(words))) + _BYTES_AND_MARKS,
            hard_vocab_limit=False,
            byte_fallback=True,
            normalization_rule_name="identity",
            split_by_unicode_script=False,  # Keeps an escape such as &apos; whole.
            bos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
        processor = sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())
        frequency = np.zeros(len(processor))
        for word, count in predicted.items():
            np.add.at(frequency, processor.encode(word), count)
        frequency[processor.eos_id()] = np.inf
        return cls(written.getvalue(), np.argsort(-frequency, kind="stable"))

    def __len__(self) -> int:
        return len(self.order)

    def spellings(self) -> list[str]:
        """Of each piece, with a mark where it starts a word. A byte's is empty."""
        processor = self._processor
        return ["" if processor.is_byte(piece) else processor.id_to_piece(piece) for piece in self.order.tolist()]

    def split(self, word: str) -> list[int]:
        """At least one piece; characters that training never saw become bytes."""
        pieces = self._processor.encode(word) or [self._processor.unk_id()]
        return [self._rank[piece] for piece in pieces]

    def split_at_random(
        self, words: list[str], times: list[int], dropout: float, seed: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """As `split`, so many `times` for each word, but any merge is skipped with the probability `dropout`.

        Gives the pieces of all cuts, and where each cut starts.
        """
        unmerged = self._processor.encode(words, enable_sampling=True, alpha=1.0, num_threads=1)
        unknown = [self._processor.unk_id()]
        characters = [pieces or unknown for pieces in unmerged]
        pieces, starts = cut_at_random(characters, times, self._merges, dropout, seed)
        return np.array(self._rank)[pieces], starts

    @cached_property
    def _merges(self) -> NDArray[np.int32]:
        """Rows of two pieces and the piece that they spell, in sentencepiece's numbers, which follow its merges."""
        processor = self._processor
        numbers = {
            processor.id_to_piece(piece): piece
            for piece in range(len(processor))
            if not (processor.is_byte(piece) or processor.is_control(piece) or processor.is_unknown(piece))
        }
        merges = []
        for spelling, whole in numbers.items():
            for middle in range(1, len(spelling)):
                left, right = spelling[:middle], spelling[middle:]
                if left in numbers and right in numbers:
                    merges.append((numbers[left], numbers[right], whole))
        return np.array(merges, np.int32)

    def encode(self, sentences: Sequence[Sequence[str]]) -> list[list[int]]:
        """Each sentence of words as one list of pieces."""
        pieces = {word: self._remembered(word) for word in set().union(*sentences)}
        return [[piece for word in sentence for piece in pieces[word]] for sentence in sentences]

    def decode(self, pieces: Sequence[int]) -> list[str]:
        return self._processor.decode(self.order[list(pieces)].tolist()).split()

    def word_numbers(self, pieces: Sequence[int]) -> list[int]:
        """For each piece, which word of its sentence it belongs to."""
        starts = [self._processor.id_to_piece(piece).startswith(_WORD_START) for piece in self.order[pieces].tolist()]
        return [count - 1 for count in accumulate(starts)]
