"""From the decoder's tokens to finished text."""

from collections.abc import Mapping, Sequence

from moses_ext.text.escaping import escape, unescape, unguard
from moses_ext.text.fixed.literals import INNER_SPACE, is_literal, with_literals_of
from moses_ext.text.fixed.recasing import Recaser, sentence_starts
from moses_ext.text.fixed.spacing import Occurrences, spaces_before
from moses_ext.text.fixed.tokenising import Tokenised
from moses_ext.text.languages import normalise_language

_CAPITALISING_NOUNS = frozenset(["de", "lb"])
_SPLIT_HYPHEN = "@-@"  # from tokenizer.perl -a


class Detokeniser:
    """Undoes a `Tokeniser` with the same settings. Without a `recaser`, words keep the case they come in."""

    def __init__(
        self,
        language: str,
        tokenized: bool = False,
        recaser: Recaser | None = None,
        moses_compatible: bool = False,
    ) -> None:
        self.language = normalise_language(language)
        self.tokenized = tokenized
        self.recaser = recaser
        self.moses_compatible = moses_compatible

    def restore(self, tokens: Sequence[str], source: Tokenised, spelled: Mapping[int, str] | None = None) -> str:
        """Recase, unescape and join the translation `tokens` of `source`. `spelled` settles the case of some."""
        if self.tokenized:
            return unguard(" ".join(tokens))
        source_words = [unescape(token) for token in source.cased]
        words = with_literals_of(source_words, [unescape(token) for token in tokens if token])
        words = [_with_spaces(word) for word in self._recased([escape(word) for word in words], source)]
        for position, text in (spelled or {}).items():
            if position < len(words) and words[position].lower() == text.lower():
                words[position] = text
        source_words = [_with_spaces(word) for word in source_words]
        spaces = spaces_before(words, self.language, source_words, source.text, source.language)
        text = "".join(f" {word}" if space else word for space, word in zip(spaces, words, strict=True))
        return text.replace(f" {_SPLIT_HYPHEN} ", "-") if self.moses_compatible else text

    def _recased(self, tokens: Sequence[str], source: Tokenised) -> list[str]:
        """Escaped `tokens` to cased, unescaped words."""
        source_starts = sentence_starts(source.cased)
        originals = Occurrences(
            (token.lower(), (token, position in source_starts)) for position, token in enumerate(source.cased)
        )
        first_letter = _first_letter(source.cased, source_starts)
        shouting = _is_shouting(source.cased)
        starts = sentence_starts(tokens)
        opening = min(starts, default=None)
        words = []
        for position, token in enumerate(tokens):
            word = unescape(token)
            if is_literal(word):
                words.append(word)
                continue
            original, began_sentence = originals.take(token.lower()) or (None, False)
            learned = self.recaser.spelling(tokens, position) if self.recaser else token
            if original and learned and self._is_convention(original, began_sentence, source.language):
                word = unescape(learned)
            elif original:
                word = unescape(original)
            elif learned:
                word = unescape(learned)
            elif self.language in _CAPITALISING_NOUNS:
                word = word.capitalize()  # most rare words are nouns
            if shouting:
                word = word.upper()
            elif position in starts and word.islower():
                # A word copied in lower case is a name such as `str`, unless the source opens with a capital.
                stays_small = first_letter.islower() or word == original
                if not stays_small or (position == opening and first_letter.isupper()):
                    word = word[0].title() + word[1:]
            words.append(word)
        return words

    def _is_convention(self, original: str, began_sentence: bool, source_language: str) -> bool:
        """Whether a copied word's case may come from the rules of a language, and not from the word."""
        if original.lower() == "i":
            return True
        if original.islower():
            return self.language in _CAPITALISING_NOUNS
        return original == original.capitalize() and (began_sentence or source_language in _CAPITALISING_NOUNS)


def _first_letter(tokens: Sequence[str], starts: set[int]) -> str:
    """The character that opens the line; "" if its script has no case, whatever foreign word comes first."""
    if not starts or any(token[0].isalpha() and token.lower() == token.upper() for token in tokens):
        return ""
    first = tokens[min(starts)]
    return "" if is_literal(unescape(first)) else first[0]


def _is_shouting(tokens: Sequence[str]) -> bool:
    """Whether a line is all in capitals, and not just an abbreviation or two."""
    words = [token for token in tokens if token.isalpha()]
    return sum(map(len, words)) >= 6 and all(token.isupper() for token in tokens if token[0].isalpha())


def _with_spaces(word: str) -> str:
    return word.replace(INNER_SPACE, " ") if is_literal(word) else word
