"""Texts that differ only in numbers and literals, and carrying such a difference over to a translation."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable

from xxhash import xxh3_64_intdigest

from moses_ext.text.corpora.pairs import on_one_line
from moses_ext.text.learned.literals import LITERAL, MAY_HOLD_LITERAL
from moses_ext.text.learned.scanning import clean

_NUMBER = re.compile(r"(?P<number>\d+(?:[.,]\d+)*)")
_NUMBER_OR_LITERAL = re.compile(f"{LITERAL.pattern}|{_NUMBER.pattern}")
_DIGITS = re.compile(r"\d+")


def plain_form(text: str) -> str:
    """Without what only layout or encoding makes differ."""
    return on_one_line(clean(text))


def template_key(text: str) -> int:
    """The same for texts whose plain forms differ only in numbers and literals."""
    plain = plain_form(text)
    template = _slot_pattern(plain).sub(lambda slot: "\0" if slot["number"] else "\1", plain)
    return xxh3_64_intdigest(template.encode(errors="replace"))


def with_slots_of(text: str, source: str, target: str, write_number: Callable[[str], str]) -> str | None:
    """`target`, which translates `source`, with the numbers and literals of `text`, which has the same template.

    None if it is not clear where one of them goes, as when `target` spells it out.
    """
    given, stored = (list(_slot_pattern(side).finditer(side)) for side in map(plain_form, (text, source)))
    successors = defaultdict(list)
    for old, new in zip(stored, given, strict=False):
        successors[_identity(old)].append(new)
    in_target = defaultdict(list)
    for slot in _slot_pattern(target).finditer(target):
        in_target[_identity(slot)].append(slot)

    replacements = {}
    for identity, news in successors.items():
        olds = in_target[identity]
        if all(_identity(new) == identity for new in news):
            continue
        if len({new[0] for new in news}) == 1:
            news = [news[0]] * len(olds)
        if not olds or len(olds) != len(news):
            return None
        for old, new in zip(olds, news, strict=True):
            replacements[old.span()] = _written_like(new[0], old[0], write_number) if new["number"] else new[0]
    for (start, end), replacement in sorted(replacements.items(), reverse=True):
        target = target[:start] + replacement + target[end:]
    return target


def slots_of(text: str) -> list[str]:
    """Its numbers, as plain digits, and its literals."""
    plain = plain_form(text)
    return list(map(_identity, _slot_pattern(plain).finditer(plain)))


def _slot_pattern(text: str) -> re.Pattern[str]:
    return _NUMBER_OR_LITERAL if MAY_HOLD_LITERAL(text) else _NUMBER


def _identity(slot: re.Match[str]) -> str:
    """A number's is its digits, since languages differ in separators and scripts."""
    if not slot["number"]:
        return slot[0]
    return "".join(str(unicodedata.decimal(character)) for character in slot[0] if character.isdecimal())


def _written_like(number: str, model: str, write_number: Callable[[str], str]) -> str:
    """In the digits of `model`, and with its separators if both have the same groups after the first."""
    groups, models_groups = _DIGITS.findall(number), _DIGITS.findall(model)
    if list(map(len, groups[1:])) == list(map(len, models_groups[1:])):
        remaining = iter(groups)
        number = _DIGITS.sub(lambda _: next(remaining), model)
    elif len(groups) > 1:
        number = write_number(number)
    zero = ord(model[0]) - unicodedata.decimal(model[0])
    return "".join(chr(zero + unicodedata.decimal(sign)) if sign.isdecimal() else sign for sign in number)
