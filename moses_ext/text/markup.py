"""Parsing XML that comes from users."""

from typing import Any

from moses_ext.errors import InputError


def parse_xml(data: bytes, name: object) -> Any:
    """The root element. No entity or DTD is ever fetched from outside the file."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    # Blank lines before the declaration are an error in XML, but a harmless one.
    body = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    try:
        return etree.fromstring(body, parser)
    except etree.XMLSyntaxError as error:
        line = error.lineno + data[: len(data) - len(body)].count(b"\n")
        cause = error.msg.rpartition(", line ")[0] or error.msg
        raise InputError(f"{name}, line {line}: not well-formed XML: {' '.join(cause.split())}") from None


def one_line(text: str) -> str:
    """Text from a structured file, whose line breaks and indents are only layout."""
    return " ".join(text.split())
