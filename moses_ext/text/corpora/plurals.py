"""A catalogue's plural forms, each known by a number of things that takes it."""

import gettext
import re
from collections.abc import Callable
from dataclasses import dataclass

ONE_THING, SEVERAL_THINGS = 1, 5
NO_WHOLE_NUMBER = -1
"""Some catalogues have a form for fractions, which gettext never chooses."""
_TELLING_COUNTS = (SEVERAL_THINGS, ONE_THING, 2, 0, 3, 11, 21, 100, 1_000_000)
_SIZE = re.compile(r"nplurals\s*=\s*([1-9])(?!\d)")


@dataclass(frozen=True)
class PluralForms:
    size: int
    form_of: Callable[[int], int]

    @classmethod
    def stated_in(cls, header: str) -> "PluralForms | None":
        """From the value of Plural-Forms. None if there is none, or only a template's "plural=EXPRESSION"."""
        try:
            form_of = gettext.c2py(header.partition("plural=")[2].split(";")[0].strip())
            largest = max(map(form_of, _TELLING_COUNTS))
        except (ValueError, ZeroDivisionError):
            return None
        size = _SIZE.search(header)
        return cls(int(size[1]) if size else largest + 1, form_of)

    def count_for(self, form: int) -> int:
        """The same number in every catalogue of a language, however it orders its forms."""
        return next((count for count in _TELLING_COUNTS if self.form_of(count) == form), NO_WHOLE_NUMBER)


AS_IN_ENGLISH = PluralForms(2, lambda count: int(count != 1))
