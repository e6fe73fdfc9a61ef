"""Letter case by language: Unicode's SpecialCasing, and CLDR's rules for Greek capitals and the Dutch IJ."""

import re
import unicodedata

import regex

_DOTTED_I = frozenset(["tr", "az", "crh", "gag"])
_TURKIC_LOWER, _TURKIC_UPPER = str.maketrans("Iİ", "ıi"), str.maketrans("i", "İ")
_LITHUANIAN_DOT = re.compile("(?<=[iįj])\u0307")
# A tonos on the first of two vowels keeps them apart, which in capitals a dialytika must do.
_GREEK_HIATUS = re.compile("(?<=[αεουΑΕΟΥ]\u0301)([ιυΙΥ])(?!\u0308)")
_GREEK_ACCENTS = regex.compile(r"(?<=\p{Greek}\p{M}*)[\u0300\u0301\u0313\u0314\u0342]")


def lower(text: str, language: str) -> str:
    if language in _DOTTED_I:
        return text.translate(_TURKIC_LOWER).lower()
    # Unicode's default would leave a combining dot after the i.
    return text.replace("İ", "i").lower()


def upper(text: str, language: str) -> str:
    if language in _DOTTED_I:
        text = text.translate(_TURKIC_UPPER)
    elif language == "lt":
        text = _LITHUANIAN_DOT.sub("", text)
    elif language == "hy":
        text = text.replace("և", "եվ")
    elif language == "el" and text != "ή":  # "or" keeps its accent
        apart = _GREEK_HIATUS.sub("\\1\u0308", unicodedata.normalize("NFD", text))
        text = _GREEK_ACCENTS.sub("", apart)
    return unicodedata.normalize("NFC", text.upper())


def capitalised(word: str, language: str) -> str:
    """With its first letter in title case, and the others as they are."""
    first = next((position for position, character in enumerate(word) if character.isalpha()), None)
    if first is None:
        return word
    head, rest = word[:first], word[first:]
    if language == "nl" and rest.startswith("ij"):
        return f"{head}IJ{rest[2:]}"
    if language in _DOTTED_I and rest[0] == "i":
        return f"{head}İ{rest[1:]}"
    return head + rest[0].title() + rest[1:]


def first_letter_case(word: str) -> str:
    """ "upper", "lower", or "none" for a word without letters or in a script without case."""
    letter = next(filter(str.isalpha, word), "")
    if letter.isupper() or letter.istitle():
        return "upper"
    # Georgian has capitals, but starts no sentence with one: its title case is the letter itself.
    return "lower" if letter.title() != letter else "none"
