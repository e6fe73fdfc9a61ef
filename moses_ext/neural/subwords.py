"""One subword vocabulary for both languages, so that a name has the same pieces on either side."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from threading import Lock

import numpy as np
import sentencepiece
from numpy.typing import NDArray

END = 0  # Ends every sentence, starts the decoder and pads batches.
_WORD_START = "▁"
_BYTES_AND_MARKS = 260
_REMEMBERED_WORDS = 100_000
_seeding = Lock()  # sentencepiece has one seed for all threads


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

    def split_at_random(self, words: list[str], dropout: float, seed: int) -> list[list[int]]:
        """As `split` for each, but any merge of two pieces is skipped with the probability `dropout`."""
        with _seeding:
            sentencepiece.set_random_generator_seed(seed % 2**31)
            cut = self._processor.encode(words, enable_sampling=True, alpha=dropout, num_threads=1)
        unknown = [self._processor.unk_id()]
        return [[self._rank[piece] for piece in pieces or unknown] for pieces in cut]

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
