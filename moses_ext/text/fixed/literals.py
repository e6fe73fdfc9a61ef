"""Text that is never translated: addresses, placeholders and tags. Each is one token that keeps its case."""

import re
from collections import Counter
from collections.abc import Sequence

# Stands for a space inside a literal, since a token cannot hold one.
INNER_SPACE = "␣"

# Every repeat is bounded or can start at one place only, so a long line takes linear time.
_URL_CHARACTER = r"""[^\s<>"“”„«»।␣\u3000-\u303f\uff00-\uffef]"""
_URL_BRACKETS = rf"\((?:(?![()]){_URL_CHARACTER}){{0,100}}\)"
_PATTERNS = [
    rf"(?<![A-Za-z0-9])(?i:https?://|s?ftp://|file://|www\.)"
    rf"(?:(?![()]){_URL_CHARACTER}|{_URL_BRACKETS}){{1,900}}"
    r"(?<![.,;:!?'’\]])",
    r"(?<![A-Za-z0-9._+-])[A-Za-z0-9._+-]{1,64}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}",
    r"%\(\w{1,80}\)[-+#0-9.]{0,8}[A-Za-z]",
    # The look-arounds leave "5%increase" alone.
    r"(?<!\d)%(?:\d{1,2}\$)?[-+#]?\d{0,3}(?:\.\d{1,3})?(?:hh?|ll?|z)?[A-Za-z@](?![a-z]{2})",
    r"\{\{[^{}␣]{1,200}\}\}|\{%[^{}␣]{1,200}%\}",
    r"[$%]?\{[A-Za-z0-9_.\[\]]{0,80}(?:[!:][^{}\s␣]{1,20})?\}",
    r"</?[A-Za-z0-9][\w:.-]{0,40}"
    r"""(?: [\w:-]{1,40}=(?:"[^"<>␣]{0,300}"|'[^'<>␣]{0,300}'|[^\s"'<>␣]{1,300}))"""
    r"{0,12} ?/?>",
    r"&(?:[A-Za-z]{2,8}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});",
]
LITERAL = re.compile("|".join(_PATTERNS))
_UNNUMBERED_PLACEHOLDER = re.compile(r"%[^({$]+|\{(?:[!:].*)?\}")


def is_literal(word: str) -> bool:
    """`word` is an unescaped token."""
    return not word.isalnum() and LITERAL.fullmatch(word.replace(INNER_SPACE, " ")) is not None


def is_tag(word: str) -> bool:
    return word.startswith("<") and is_literal(word)


def with_literals_of(source: Sequence[str], output: Sequence[str]) -> list[str]:
    """`output` with exactly the literals of `source`.

    A phrase pair from badly aligned words can drop a placeholder or bring in another, and either breaks the
    program that shows the text. A stray literal gives its place to a lost one or is removed; any other lost
    one goes back as far through the sentence as it was. Tags keep the source's order, so that they still nest, and
    so do placeholders such as `%s` that a program fills in from left to right.
    """
    unused = Counter(filter(is_literal, source))
    words = list(output)
    strays = []
    for position, word in enumerate(words):
        if unused[word]:
            unused[word] -= 1
        elif is_literal(word):
            strays.append(position)
    lost = []
    for position, word in enumerate(source):
        if unused[word]:
            unused[word] -= 1
            lost.append(position)
    for stray, position in zip(strays, lost, strict=False):
        words[stray] = source[position]
    for stray in reversed(strays[len(lost) :]):
        del words[stray]
    missing = lost[len(strays) :]
    length = len(words) + len(missing)
    for position in missing:
        same_place = round(position * (length - 1) / max(1, len(source) - 1))
        words.insert(max(0, same_place), source[position])
    for is_ordered in (is_tag, _is_filled_in_order):
        in_order = filter(is_ordered, source)
        words = [next(in_order) if is_ordered(word) else word for word in words]
    return words


def _is_filled_in_order(word: str) -> bool:
    return _UNNUMBERED_PLACEHOLDER.fullmatch(word) is not None and is_literal(word)
