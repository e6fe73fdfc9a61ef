"""Numbers, weights and flags, as a moses.ini and Moses's command line spell them.

`where` names the file and line, or the flag, for an error's message.
"""

import math
import re
from collections.abc import Sequence

from moses_ext.errors import InputError

_ABBREVIATIONS = {
    "b": "beam-threshold",
    "cbd": "cube-pruning-diversity",
    "cbp": "cube-pruning-pop-limit",
    "dl": "distortion-limit",
    "du": "drop-unknown",
    "f": "config",
    "i": "input-file",
    "mbr": "minimum-bayes-risk",
    "mp": "monotone-at-punctuation",
    "s": "stack",
    "t": "report-segmentation",
    "th": "threads",
    "v": "verbose",
}
_FLAG = re.compile(r"--?([A-Za-z][\w-]*)")
_LARGEST_NUMBER = 1e20


def long_name(name: str) -> str:
    """Of a flag or a section."""
    return _ABBREVIATIONS.get(name, name)


def flag_name(word: str) -> str | None:
    """The long name of a flag on Moses's command line; None for a value."""
    flag = _FLAG.fullmatch(word)
    return long_name(flag[1]) if flag else None


def is_true(word: str) -> bool:
    return word.lower() in ("1", "true", "yes", "y")


def parse_flags(flags: Sequence[str]) -> dict[str, list[str]]:
    """The values after each flag, by its long name."""
    parsed: dict[str, list[str]] = {}
    values = None
    for word in flags:
        if name := flag_name(word):
            values = parsed[name] = []
        elif values is None:
            raise InputError(f"Expected a Moses flag such as -distortion-limit, not {word!r}.")
        else:
            values.append(word)
    return parsed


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
