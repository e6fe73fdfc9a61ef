"""Numbers and weights, as a moses.ini and Moses's command line spell them.

`where` names the file and line, or the flag, for an error's message.
"""

import math
import re

from moses_ext.errors import InputError

_LARGEST_NUMBER = 1e20


def is_true(word: str) -> bool:
    return word.lower() in ("1", "true", "yes", "y")


def parse_weights(text: str, where: str) -> dict[str, list[float]]:
    """The numbers after each `Name=`."""
    weights: dict[str, list[float]] = {}
    values = None
    for word in re.sub(r"\s*=", "= ", text).split():
        if word.endswith("="):
            values = weights[word[:-1]] = []
        elif values is None:
            raise InputError(f"{where}: expected weights such as 'LM0= 0.5', not {word!r}.")
        else:
            values.append(finite_number(word, where))
    return weights


def whole_number(text: str, where: str, least: int = 0) -> int:
    if not re.fullmatch(r"-?[0-9]{1,9}", text) or int(text) < least:
        raise InputError(f"{where}: expected a whole number of at least {least}, not {text!r}.")
    return int(text)


def finite_number(text: str, where: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{where}: {text!r} is not a finite number.")
    if abs(value) > _LARGEST_NUMBER:
        raise InputError(f"{where}: {text} is too large for the decoder's sums. The limit is {_LARGEST_NUMBER:g}.")
    return value
