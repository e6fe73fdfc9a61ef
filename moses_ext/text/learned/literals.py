"""Text that is never translated: addresses, paths, placeholders and tags."""

import re
from collections.abc import Callable, Iterable, Sequence
from html.entities import html5

# Every repeat is bounded or can start at one place only, so a long line takes linear time.
_URL_CHARACTER = r"""[^\s<>"“”„«»।\u3000-\u303f\uff00-\uffef]"""
_URL_BRACKETS = rf"\((?:(?![()]){_URL_CHARACTER}){{0,100}}\)"
_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,80}"
_FILE = r"[A-Za-z0-9_.+@*-]{0,100}[A-Za-z0-9_+*]"
_PRINTF_BODY = r"[-+#0']{0,4}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh?|ll?|[zjtL])?[A-Za-z@]"
_ATTRIBUTE = r"""\s{1,8}[\w:.@-]{1,60}\s?=\s?(?:"[^"<>]{0,900}"|'[^'<>]{0,900}'|[^\s"'<>]{1,300})"""
_SWITCH = r"\s(?:async|checked|controls|disabled|download|hidden|open|readonly|required|selected)"
_TAG = rf"</?[A-Za-z0-9][\w:.-]{{0,40}}(?:{_ATTRIBUTE}|{_SWITCH}){{0,20}}\s?/?>"
_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9.]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_PATTERNS = [
    _TAG,
    rf"(?<![A-Za-z0-9])(?i:https?://|s?ftp://|file://|www\.)"
    rf"(?:(?![()]){_URL_CHARACTER}|{_URL_BRACKETS}){{1,900}}"
    r"(?<![.,;:!?'’\]])",
    r"(?<![A-Za-z0-9._+-])[A-Za-z0-9._+-]{1,64}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}",
    # Python, then Windows and Symfony, then Qt and C. The look-behinds leave "5%increase" and "5%10" alone.
    r"%\(\w{1,80}\)[-+#0-9.]{0,8}[A-Za-z]",
    r"%%",
    r"(?<!\d)%[A-Za-z_][A-Za-z0-9_]{2,80}%(?![A-Za-z(%])",
    r"(?<!\d)%L\d{1,2}(?!\d)",
    rf"(?<!\d)%(?:\d{{1,2}}\$)?{_PRINTF_BODY}[A-Za-z]{{0,8}}",
    r"(?<!\d)%\d{1,2}(?!\d)",
    r"\{\{\{?[^{}]{1,200}\}\}\}?|\{%[^{}]{1,200}%\}",
    r"[$%#]?\{[\w.\[\]]{0,80}(?:[!:][^{}\s]{1,20})?\}",
    # Fluent, and ICU's simple arguments.
    r"\{ ?[$-][\w.-]{1,80} ?\}|\{ [A-Z]{2,20}\([^{}]{0,200}\) \}|\{ [A-Za-z_][\w.-]{0,80} \}",
    r"\{ ?\w{1,80} ?, ?(?:number|date|time|duration|ordinal|spellout)(?: ?,[^{}]{1,80})? ?\}",
    rf"(?<![A-Za-z0-9])\$(?:{_NAME}\$?|\({_NAME}\))",
    rf"(?<![A-Za-z0-9_]){_NAME}(?:::{_NAME}){{1,12}}",
    rf"(?<![\w/.~)>}}%])(?:~|\.\.?)?(?:/(?!\d+\b){_FILE})(?:/{_FILE}){{0,30}}/?",
    rf"(?<=>)(?:/{_FILE}){{2,30}}/?",
    rf"(?<![A-Za-z0-9_/.-])(?:{_FILE}/){{1,12}}[A-Za-z0-9_*-]{{1,60}}\.[a-z]{{1,5}}(?![A-Za-z0-9])",
    rf"(?<![A-Za-z0-9])[A-Za-z]:(?:\\{_FILE}){{1,30}}",
    r"(?<![^\s(\[\"'“‘„«])--[a-z][a-z0-9]{1,40}(?:-[a-z0-9]{1,40}){0,8}(?:=[\w.-]{0,40}\w)?",
    r"\\[nt]",
    _ENTITY,
]
LITERAL = re.compile("|".join(f"(?:{pattern})" for pattern in _PATTERNS))
MAY_HOLD_LITERAL = re.compile(r"[/@%{<&$\\]|::|--|[wW]\.").search
"""A cheap test that most lines fail."""

_IS_TAG = re.compile(_TAG).fullmatch
_TAG_NAME = re.compile(r"</?([^\s/>]+)")
_UNNUMBERED_PRINTF = re.compile(rf"%({_PRINTF_BODY}[A-Za-z]*)")
_UNNUMBERED_BRACES = re.compile(r"\{([!:][^{}]*)?\}")
_NUMBERED_PRINTF = re.compile(r"%(\d+)\$.*")
_NUMBERED_BRACES = re.compile(r"\{(\d+)(?:[!:][^{}]*)?\}")
_STRFTIME_ONLY = re.compile(r"%[-0]?[BHIMSYbjmyZ]")


def is_tag(literal: str) -> bool:
    return _IS_TAG(literal) is not None


def tag_name(tag: str) -> str:
    match = _TAG_NAME.match(tag)
    assert match
    return match[1].lower()


def entity_character(literal: str) -> str | None:
    """What an HTML entity stands for, if that is one visible character."""
    if not literal.startswith("&"):
        return None
    if literal.startswith("&#"):
        code = int(literal[3:-1], 16) if literal[2] in "xX" else int(literal[2:-1])
        character = chr(code) if code < 0x110000 else ""
    else:
        character = html5.get(literal[1:], "")
    return character if len(character) == 1 and character.isprintable() and character != " " else None


def identities(literals: Iterable[str]) -> list[str]:
    """What each literal is filled with: a line's second `%s` equals `%2$s`, and its first `{}` equals `{0}`."""
    named, printf_arguments, brace_arguments = [], 0, 0
    for literal in literals:
        if _UNNUMBERED_PRINTF.fullmatch(literal) and not _STRFTIME_ONLY.fullmatch(literal):
            printf_arguments += 1
            named.append(f"printf {printf_arguments}")
        elif _UNNUMBERED_BRACES.fullmatch(literal):
            named.append(f"braces {brace_arguments}")
            brace_arguments += 1
        elif numbered := _NUMBERED_PRINTF.fullmatch(literal):
            named.append(f"printf {int(numbered[1])}")
        elif numbered := _NUMBERED_BRACES.fullmatch(literal):
            named.append(f"braces {int(numbered[1])}")
        else:
            named.append(literal)
    return named


def in_output_order(literals: Sequence[str], order: Sequence[int]) -> list[str]:
    """The text for each place of a translation that has the source's `literals` in `order`.

    Arguments that a program fills in from left to right get numbers if they were reordered. What cannot be
    numbered goes back into the source's order: tags, and arguments beside one that takes its width from another.
    """
    written = [literals[index] for index in order]

    def places_of(is_member: Callable[[str], object]) -> list[int]:
        return [place for place, index in enumerate(order) if is_member(literals[index])]

    def restore_order(places: list[int]) -> None:
        for place, index in zip(places, sorted(order[place] for place in places), strict=True):
            written[place] = literals[index]

    def argument_numbers(places: list[int]) -> dict[int, int]:
        """From 0, for each place; empty if they are in the source's order."""
        in_source = sorted(places, key=order.__getitem__)
        return {} if in_source == places else {place: number for number, place in enumerate(in_source)}

    restore_order(places_of(is_tag))
    printf = places_of(_UNNUMBERED_PRINTF.fullmatch)
    if any("*" in written[place] for place in printf):
        restore_order(printf)
    elif not any(_STRFTIME_ONLY.fullmatch(written[place]) for place in printf):  # a date's fields go in any order
        for place, number in argument_numbers(printf).items():
            written[place] = f"%{number + 1}${written[place][1:]}"
    for place, number in argument_numbers(places_of(_UNNUMBERED_BRACES.fullmatch)).items():
        written[place] = f"{{{number}{written[place][1:]}"
    return written
