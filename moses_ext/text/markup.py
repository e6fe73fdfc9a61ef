"""Reading XML and HTML that come from users, and making their text fit for XML."""

import html
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from html.entities import html5
from typing import Any

from moses_ext.errors import InputError

_ENTITY = re.compile(r"&(?:#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|(?P<name>[A-Za-z0-9]{2,32};))")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_xml(blocks: Iterable[bytes], name: object, keep_all: bool = False) -> Any:
    """The root element of the file that `blocks` make up. No entity or DTD is ever fetched from outside it.

    With `keep_all`, comments, processing instructions and CDATA sections stay, for a file that is written back.
    """
    from lxml import etree

    parser = etree.XMLParser(
        resolve_entities="internal",
        no_network=True,
        remove_comments=not keep_all,
        remove_pis=not keep_all,
        strip_cdata=not keep_all,
    )
    has_started = False
    skipped_lines = 0
    try:
        for block in blocks:
            # Blank lines before the declaration are an error in XML, but a harmless one.
            body = block if has_started else block.removeprefix(BOM_UTF8).lstrip()
            skipped_lines += block.count(b"\n", 0, len(block) - len(body))
            has_started = has_started or bool(body)
            parser.feed(body)
        return parser.close()
    except etree.XMLSyntaxError as error:
        line = max(1, error.lineno) + skipped_lines
        cause = error.msg.rpartition(", line ")[0] or error.msg
        raise InputError(f"{name}, line {line}: not well-formed XML: {' '.join(cause.split())}") from None


def fit_for_xml(text: str) -> str:
    """Without the characters that no XML file may hold, even escaped."""
    return _NOT_IN_XML.sub("", text)


def one_line(text: str) -> str:
    """Text from a structured file, whose line breaks and indents are only layout."""
    return " ".join(text.split())


def decode_entities(text: str) -> str:
    """Only whole entities that HTML has: `R&D` and a URL's `&copy=1` are text."""

    def decoded(entity: re.Match[str]) -> str:
        return html5.get(entity["name"], entity[0]) if entity["name"] else html.unescape(entity[0])

    return _ENTITY.sub(decoded, text)
