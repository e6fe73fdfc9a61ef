"""What the gap before a word may depend on, and what it usually is where a corpus shows nothing."""

import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache

from moses_ext.text.learned.breaks import is_unspaced
from moses_ext.text.learned.lines import Kind, Word
from moses_ext.text.learned.pairing import MARKS, pair_up

WORD, NUMBER, LITERAL, KOREAN, IDEOGRAPH, UNSPACED = "a", "0", "%s", "가", "字", "ก"
_WORDLIKE = frozenset([WORD, NUMBER, LITERAL, KOREAN, IDEOGRAPH, UNSPACED])
_OPENS, _CLOSES = " opens", " closes"
_STRAIGHT_QUOTES = frozenset(quote + role for quote in "'\"" for role in (_OPENS, _CLOSES))
_USUALLY_CLOSING = frozenset(".,:;?!%)]}…।॥،؛؟۔°®™")
_USUALLY_OPENING = frozenset("([{¿¡#@")
_BEFORE_AMOUNTS = frozenset("$£¥₹")
_SPACED_IN_FRENCH = frozenset(":;?!%«»")


def shapes_of(words: Sequence[Word], clitics: Collection[str]) -> list[str]:
    """A symbol or clitic is its own shape, with whether it opens or closes. Of a word only the script counts."""
    shapes = [_shape(word, clitics) for word in words]
    if not MARKS.isdisjoint(shapes):
        for opening, closing in pair_up([word.text for word in words]).pairs:
            shapes[opening] += _OPENS
            shapes[closing] += _CLOSES
    return shapes


def usual_gap(words: Sequence[Word], shapes: Sequence[str], position: int, language: str) -> str:
    left, right = shapes[position - 1], shapes[position]
    symbols = left.split(" ")[0], right.split(" ")[0]
    if language == "fr" and (symbols[0] == "«" or symbols[1] in _SPACED_IN_FRENCH):
        return " "
    is_call = right.startswith("(") and position + 1 < len(words) and words[position + 1].text == ")"
    is_member = left == "." and position > 1 and _is_identifier(words[position].text)
    is_member |= left == "." and right == LITERAL and position > 1 and shapes[position - 2] == LITERAL
    attaches_left = right.endswith(_CLOSES) or _USUALLY_CLOSING.issuperset(symbols[1]) or _is_enclitic(right)
    attaches_right = left.endswith(_OPENS) or symbols[0] in _USUALLY_OPENING or _is_proclitic(left)
    is_amount = left in _BEFORE_AMOUNTS and right in (NUMBER, LITERAL)
    if attaches_left or attaches_right or is_call or is_member or is_amount:
        return ""
    if "/" in symbols or "=" in symbols or any(map(_is_wide_symbol, symbols)):
        return ""
    if left == right == UNSPACED or (IDEOGRAPH in (left, right) and {left, right} <= {IDEOGRAPH, NUMBER}):
        return ""
    return " "


def is_straight_quote_beside_word(left: str, right: str) -> bool:
    return WORD in (left, right) and not _STRAIGHT_QUOTES.isdisjoint((left, right))


def gap_features(words: Sequence[Word], shapes: Sequence[str], position: int, usual: str) -> list[str]:
    """The first is the pair of shapes. Those after a symbol include the gap before that symbol."""

    def describe(at: int) -> tuple[str, str, str]:
        if not 0 <= at < len(words):
            return "", "", ""
        word, shape = words[at], shapes[at]
        if shape == NUMBER:
            return shape, f"{shape}{min(len(word.text), 4)}", shape
        return shape, _sort(word.token, shape), word.token if shape != LITERAL else word.text

    earlier = describe(position - 2)[0]
    left, left_sort, left_word = describe(position - 1)
    right, right_sort, right_word = describe(position)
    later, later_sort, later_word = describe(position + 1)
    features: list[tuple[str, ...]] = [
        ("both", left, right),
        ("usual", usual),
        ("left", left, usual),
        ("right", right, usual),
        ("sorts", left_sort, right_sort),
        ("left sort", left_sort, right),
        ("right sort", left, right_sort),
        ("left word", left_word, right),
        ("right word", left, right_word),
        ("after", left_word),
        ("before", right_word),
        ("words", left_word, right_word),
        ("earlier", earlier, left, right),
        ("later", left, right, later),
    ]
    if right not in _WORDLIKE:
        features += [("later sort", right, later_sort), ("later word", right, later_word)]
        features.append(("around", left_word, right, later_word))
    elif right in (KOREAN, IDEOGRAPH):
        features.append(("initial", right_word[0]))
    if left not in _WORDLIKE:
        gap = words[position - 1].gap if position > 1 else "start"
        features += [("gap", gap, left), ("gap", gap, left, right_sort), ("gap word", gap, left, right_word)]
        features.append(("gap between", earlier, gap, left, right))
    return ["\t".join(feature) for feature in features]


def _shape(word: Word, clitics: Collection[str]) -> str:
    if word.kind:
        return NUMBER if word.kind is Kind.NUMBER else LITERAL
    shape = _shape_of_text(word.text)
    if shape == WORD and not word.text.isalpha():
        folded = word.text.lower().replace("’", "'")
        if folded in clitics:
            return folded
    return shape


@lru_cache(1 << 16)
def _shape_of_text(text: str) -> str:
    letter = next((character for character in text if character.isalnum() or character == "_"), None)
    if letter is None:
        return text
    if is_unspaced(letter):
        return IDEOGRAPH if letter >= "\u3000" else UNSPACED
    return KOREAN if "\uac00" <= letter <= "\ud7a3" else WORD


@lru_cache(1 << 16)
def _sort(token: str, shape: str) -> str:
    """Finer than the shape for a word, and coarser for a symbol."""
    if shape not in _WORDLIKE:
        return unicodedata.category(shape[0]) + shape.partition(" ")[2]
    if shape == LITERAL:
        return shape
    if _is_identifier(token):
        return "code"
    return f"{shape}{'latin' if token.isascii() else ''}{min(len(token), 3)}"


def _is_identifier(text: str) -> bool:
    return "_" in text and text.isascii() and text.replace(".", "_").isidentifier()


def _is_enclitic(shape: str) -> bool:
    return shape[0] == "'" and not shape.endswith(_OPENS)


def _is_proclitic(shape: str) -> bool:
    return len(shape) > 1 and shape.endswith("'")


def _is_wide_symbol(text: str) -> bool:
    if len(text) != 1 or text.isalnum():
        return False
    return unicodedata.east_asian_width(text) in "WF" and unicodedata.category(text) != "So"
