"""Numbers as a language writes them: digits, separators and the endings of ordinals."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from moses_ext.text.learned.lines import Kind
from moses_ext.text.learned.scanned import ScannedText

NUMBER = r"\d+(?:-\d+){2,}|\d+(?:[.,:/٫٬．]\d+|['’，]\d{3}(?!\d))*"
"""Times, dates and versions are one number each."""
NARROW_SPACES = "\u00a0\u202f\u2009"
_DIGIT, _NOT_A_DIGIT = re.compile(r"\d"), re.compile(r"\D")
_DECIMAL_MARKS = ".,٫．"
_PLAIN_DECIMAL = re.compile(rf"\d+([{_DECIMAL_MARKS}])\d{{1,2}}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[^\d:/-])(?:(?P<lakh>\d\d(?P=mark))+|(?:\d{3}(?P=mark))*)\d{3}")
_THOUSANDS_MARK = re.compile(r"\d([ ,.])\d\d0(?!\d)")  # round ones, which are seldom two numbers
_MARGIN = 5
_LAKH = 6  # digits from which Indian grouping differs
_LONGEST_ENDING = 3


def ascii_digits(text: str) -> str:
    return text if text.isascii() else _DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), text)


def value_of(number: str) -> str:
    """The same for a number in any digits, with any separators."""
    return _NOT_A_DIGIT.sub("", ascii_digits(number)).lstrip("0") or "0"


def groups_by_spaces(text: str, language: str) -> bool:
    """Whether a text's thousands are set off by a space. CLDR decides where the text hardly shows it."""
    marks = Counter(_THOUSANDS_MARK.findall(text))
    is_usual = (NumberStyle(language).group_mark or "").isspace()
    return marks[" "] + (_MARGIN if is_usual else -_MARGIN) > marks[","] + marks["."]


class Parsed(NamedTuple):
    whole: str
    fraction: str
    is_grouped: bool


@dataclass
class NumberStyle:
    """Counts of what one side of the corpus does. Where it shows nothing, CLDR's data for the language decides."""

    language: str
    zeros: dict[str, int] = field(default_factory=dict)
    decimal_marks: dict[str, int] = field(default_factory=dict)
    group_marks: dict[str, int] = field(default_factory=dict)
    groupings: dict[str, int] = field(default_factory=dict)
    endings: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each short word that is attached to numbers: their ordinal categories."""

    def updated(self, text: ScannedText) -> "NumberStyle":
        numbers: Counter[str] = Counter()
        endings: Counter[tuple[str, str]] = Counter()
        places = text.places_of(lambda form: form.kind is Kind.NUMBER)
        for form, following in zip(text.forms_at(places), text.forms_at(places + 1), strict=True):
            numbers[form.word] += 1
            if not following.gap and _may_be_ending(following.token):
                endings[following.token, form.word] += 1
        zeros, decimals = Counter(self.zeros), Counter(self.decimal_marks)
        marks, groupings = Counter(self.group_marks), Counter(self.groupings)
        for number, count in numbers.items():
            if not number[0].isdecimal():
                continue
            zeros[chr(ord(number[0]) - unicodedata.digit(number[0]))] += count
            if decimal := _PLAIN_DECIMAL.fullmatch(number):
                decimals[decimal[1]] += count
            elif grouped := _GROUPED.match(ascii_digits(number)):
                marks[grouped["mark"]] += count
                if len(value_of(grouped[0])) >= _LAKH:
                    groupings["indian" if grouped["lakh"] else "western"] += count
        categories = defaultdict(Counter, {ending: Counter(counts) for ending, counts in self.endings.items()})
        for (ending, number), count in endings.items():
            if category := self._ordinal_category(number):
                categories[ending][category] += count
        by_ending = {ending: dict(counts) for ending, counts in categories.items()}
        return NumberStyle(self.language, dict(zeros), dict(decimals), dict(marks), dict(groupings), by_ending)

    @cached_property
    def decimal_mark(self) -> str | None:
        if self.decimal_marks:
            return _commonest(self.decimal_marks)
        usual, group = self._usual_symbol("decimal"), self.group_marks and _commonest(self.group_marks)
        if group in (".", ",") and usual in (group, None):
            return "," if group == "." else "."
        return usual

    @cached_property
    def group_mark(self) -> str | None:
        if marks := {mark: count for mark, count in self.group_marks.items() if mark != self.decimal_mark}:
            return _commonest(marks)
        usual = self._usual_symbol("group")
        if usual and usual == self.decimal_mark:
            return "," if usual == "." else "."
        return usual

    def parse(self, number: str) -> Parsed | None:
        """None for what is no quantity in this style, such as a time or a version."""
        whole, mark, fraction = ascii_digits(number).partition(self.decimal_mark or ".")
        if mark and not fraction.isdecimal():
            return None
        if whole.isdecimal():
            return Parsed(whole, fraction, is_grouped=False)
        if _GROUPED.fullmatch(whole):
            return Parsed(_NOT_A_DIGIT.sub("", whole), fraction, is_grouped=True)
        return None

    def write(self, number: str, source: "NumberStyle") -> str:
        """A number of the `source` language in this style. It is grouped only if it was there."""
        parsed, text = source.parse(number), ascii_digits(number)
        if parsed and (parsed.fraction or parsed.is_grouped) and self.decimal_mark and self.group_mark:
            text = self.group_mark.join(self._groups(parsed.whole)) if parsed.is_grouped else parsed.whole
            if parsed.fraction:
                text += self.decimal_mark + parsed.fraction
        zero = _commonest(self.zeros) if self.zeros else "0"
        return text if zero == "0" else _DIGIT.sub(lambda digit: chr(ord(zero) + int(digit[0])), text)

    def ending_for(self, number: str, ending: str) -> str:
        """`ending`, or what the corpus has in its place after such a number: "st" for the "th" after 21."""
        if ending not in self._category_of_ending:
            return ending
        category = self._ordinal_category(number)
        fitting = [other for other, own in self._category_of_ending.items() if own == category]
        if ending in fitting or not fitting:
            return ending
        return max(fitting, key=lambda other: sum(self.endings[other].values()))

    @cached_property
    def _category_of_ending(self) -> dict[str, str]:
        """The commonest ending of each category, among those that keep to one. A unit such as "km" goes with all."""
        by_category: dict[str, dict[str, int]] = defaultdict(dict)
        for ending, counts in self.endings.items():
            category = _commonest(counts)
            if counts[category] >= 0.9 * sum(counts.values()):
                by_category[category][ending] = counts[category]
        return {_commonest(endings): category for category, endings in by_category.items()}

    def _groups(self, digits: str) -> list[str]:
        if self.groupings:
            size = 2 if _commonest(self.groupings) == "indian" else 3
        else:
            size = self._locale.decimal_formats[None].grouping[1] if self._locale else 3
        rest, groups = digits[:-3], [digits[-3:]]
        while rest:
            rest, group = rest[:-size], rest[-size:]
            groups.insert(0, group)
        return groups

    def _ordinal_category(self, number: str) -> str | None:
        if not (self._locale and number.isdecimal() and len(number) < 10):
            return None
        return self._locale.ordinal_form(int(number))

    def _usual_symbol(self, name: str) -> str | None:
        return self._locale.number_symbols["latn"][name] if self._locale else None

    @cached_property
    def _locale(self) -> Any:
        from babel import Locale, UnknownLocaleError

        try:
            return Locale.parse(self.language, sep="-")
        except (UnknownLocaleError, ValueError):
            return None


def _may_be_ending(token: str) -> bool:
    return len(token) <= _LONGEST_ENDING and token.islower() and token.isalpha()


def _commonest(counts: dict[str, int]) -> str:
    return max(sorted(counts), key=counts.__getitem__)
