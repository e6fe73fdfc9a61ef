"""Documents in HTML. Text is translated between one block's tag and the next, with its inline tags in place.

The markup is cut out and put back, never parsed into a tree, so that it comes out exactly as it went in.
"""

import html
import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence

from moses_ext.text.markup import decode_entities, one_line

log = logging.getLogger("moses_ext")

_BLOCKS = (
    "address|article|aside|blockquote|body|caption|center|dd|details|div|dl|dt|figcaption|figure|footer|form|h[1-6]|"
    "head|header|hr|html|li|link|main|meta|nav|ol|option|p|section|select|summary|table|tbody|td|tfoot|th|thead|title|"
    "tr|ul"
)
# No attempt reads past the next "<", so a long document takes linear time.
_ATTRIBUTES = r"""(?=[\s/>])(?:="[^"<]*"|='[^'<]*'|[^<>])*+>"""
_BLOCK_TAG = rf"</?(?:{_BLOCKS}){_ATTRIBUTES}"
_UNTRANSLATED = r"<!--.*?(?:-->|\Z)|<[!?][^<>]*>|" + "|".join(
    rf"<{name}{_ATTRIBUTES}.*?(?:</{name}\s*>|\Z)" for name in ("script", "style", "pre")
)
_START = re.compile(rf"\s*(?:<!doctype\s+html|{_BLOCK_TAG})", re.IGNORECASE)
_BLOCK_BREAK = re.compile(rf"{_UNTRANSLATED}|{_BLOCK_TAG}", re.IGNORECASE | re.DOTALL)
_LINE_BREAK = re.compile(rf"({_BLOCK_BREAK.pattern}|</?br{_ATTRIBUTES})", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(rf"(</?[A-Za-z][\w:-]*+{_ATTRIBUTES})")
_TAG_NAME = re.compile(r"</?([\w:-]+)")


def is_html(text: str) -> bool:
    return _START.match(text) is not None


def rewrite(text: str, translate: Callable[[str], str]) -> str:
    """`text` with each line of it translated. `translate` sees inline tags, and characters in place of entities."""
    pieces = _LINE_BREAK.split(text)
    pieces[::2] = [_rewrite_line(piece, translate) for piece in pieces[::2]]
    return "".join(pieces)


def segments(text: str) -> list[str]:
    """The text of each block that has any, without markup."""
    blocks = (_text_of(_LINE_BREAK.sub(" ", block)) for block in _BLOCK_BREAK.split(text))
    return [block for block in blocks if block]


def shape(text: str) -> object:
    """What a translation must leave as it is: the blocks and line breaks in their order, and the inline tags."""
    pieces = _LINE_BREAK.split(text)
    return pieces[1::2], [Counter(_TAG.findall(one_line(piece))) for piece in pieces[::2]]


def _text_of(markup: str) -> str:
    return one_line(decode_entities(_TAG.sub("", markup)))


def _rewrite_line(markup: str, translate: Callable[[str], str]) -> str:
    if not _text_of(markup):
        return markup
    pieces = _TAG.split(one_line(markup))
    pieces[::2] = [decode_entities(text) for text in pieces[::2]]
    line = _with_tags_of(pieces, translate(one_line("".join(pieces))))
    return markup.replace(markup.strip(), line, 1)


def _with_tags_of(source: Sequence[str], translation: str) -> str:
    """The translation as HTML, with exactly the tags of `source`, whose pieces are texts and tags in turn."""
    tags = source[1::2]
    unused = Counter(tags)
    pieces = [""]
    for number, piece in enumerate(_TAG.split(translation)):
        if number % 2 and unused[piece]:
            unused[piece] -= 1
            pieces += [piece, ""]
        else:
            pieces[-1] += html.escape(piece, quote=False)
    if not unused.total() and _unpaired(pieces[1::2]) == _unpaired(tags):
        return "".join(pieces)
    log.warning("The translation of %r lost or crossed its tags, so they stand at its ends.", "".join(source)[:60])
    leading = next(number for number, text in enumerate(source[::2]) if text.strip())
    return "".join([*tags[:leading], one_line("".join(pieces[::2])), *tags[leading:]])


def _unpaired(tags: Sequence[str]) -> list[str]:
    """The names of the tags that are left once those that nest properly are taken out. An end tag's starts with /."""
    left: list[str] = []
    for tag in tags:
        name = _TAG_NAME.findall(tag)[0].lower()
        if tag.endswith("/>") or name in ("img", "input", "wbr"):
            continue
        if not tag.startswith("</"):
            left.append(name)
        elif left[-1:] == [name]:
            left.pop()
        else:
            left.append(f"/{name}")
    return left
