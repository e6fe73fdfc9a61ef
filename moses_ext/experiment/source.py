"""An experiment file as written: its TOML, the values given beside it, and the line that each key stands on."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from moses_ext.errors import InputError
from moses_ext.text.reading import iter_lines

Key = tuple[str | int, ...]
MAX_FILE_CHARS = 200_000
_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")


class Typed(str):
    """Text from the command line. As a path it starts at the working folder, not at the file's."""


class Source:
    """`values` is the file's content with `given` applied and the variables filled in.

    A name in `given` is a variable if the file has one of that name, and otherwise a dotted key.
    """

    def __init__(self, path: Path, given: Mapping[str, Any]) -> None:
        self.path, self.lines = path, _read(path)
        try:
            written = tomllib.loads(self.text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid TOML: {error}.") from None
        self._set_keys: list[Key] = []
        self._variables = written.pop("variables", {})
        if not isinstance(self._variables, dict):
            raise self.error(("variables",), "this must be a table of default values.")
        self.variable_names = {*self._variables, *(match[2] for match in _VARIABLE.finditer(str(written)))}
        self.given = {name.strip(): _plain(value) for name, value in given.items()}
        for name, value in self.given.items():
            if name in self.variable_names:
                self._variables[name] = _typed(name, value)
            else:
                self._set(written, name, _typed(name, value))
        self._missing: dict[str, None] = {}
        self.values = self._filled(written) or {}
        if self._missing:
            flags = " ".join(f"--set {name}=..." for name in self._missing)
            raise InputError(f"{path} has no value for {', '.join(self._missing)}. Add {flags}")

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    def has(self, key: Key) -> bool:
        return _has(self.values, key)

    def error(self, key: Key, message: object) -> InputError:
        return InputError(f"{self._place(key)}: {dotted(key)}: {message}")

    def _place(self, key: Key) -> str:
        for set_key in self._set_keys:
            lies_inside = key[: len(set_key)] == set_key
            lies_around = set_key[: len(key)] == key
            if lies_inside or (lies_around and not self._line(key)):
                return f"{self.path}, with --set"
        lines = (self._line(key[:length]) for length in range(len(key), 0, -1))
        return next((f"{self.path}, line {line}" for line in lines if line), str(self.path))

    def _line(self, key: Key) -> int | None:
        """tomllib keeps no positions, so look for the shortest beginning of the file that has the key."""

        def has_key(count: int) -> bool:
            for end in range(count, len(self.lines) + 1):
                with suppress(tomllib.TOMLDecodeError):  # the cut lies inside a value of several lines
                    return _has(tomllib.loads("\n".join(self.lines[:end])), key)
            return False

        line = bisect_left(range(len(self.lines) + 1), True, key=has_key)
        return line if line <= len(self.lines) else None

    def _set(self, values: dict[str, Any], name: str, value: Any) -> None:
        key: list[str] = []
        try:
            nested = tomllib.loads(f"{name} = 0")
        except tomllib.TOMLDecodeError:
            nested = None
        if not nested:
            raise InputError(f"--set {name}: this is neither a variable of {self.path} nor a key as TOML writes it.")
        while isinstance(nested, dict):
            part, nested = nested.popitem()
            key.append(part)
        for part in key[:-1]:
            values = values.setdefault(part, {})
            if not isinstance(values, dict):
                raise InputError(f"--set {name}: {part} is not a table in {self.path}. Set it as a whole.")
        values[key[-1]] = value
        self._set_keys.append(tuple(key))

    def _filled(self, value: Any) -> Any:
        """None for text that is empty or uses an empty variable, and for a table or list of nothing else.

        A set whose files are empty goes too, whatever else it states.
        """
        if isinstance(value, dict):
            kept = {name: filled for name, item in value.items() if (filled := self._filled(item)) is not None}
            unnamed_set = {"src", "ref"} <= value.keys() - kept.keys()
            return None if unnamed_set or (value and not kept) else kept
        if isinstance(value, list):
            items = [filled for item in value if (filled := self._filled(item)) is not None]
            return items if items or not value else None
        if not isinstance(value, str) or isinstance(value, Typed):
            return None if value == "" else value
        return self._filled_text(value)

    def _filled_text(self, value: str) -> Any:
        """Text that is just one variable takes that variable's value, of whatever type."""
        names = [match[2] for match in _VARIABLE.finditer(value) if not match[1]]
        self._missing |= {name: None for name in names if name not in self._variables}
        if not value or any(self._variables.get(name, "") == "" for name in names):
            return None
        if names and value == f"${{{names[0]}}}":
            return self._variables[names[0]]
        text = _VARIABLE.sub(lambda match: match[0][1:] if match[1] else str(self._variables[match[2]]), value)
        typed = names and value.startswith(f"${{{names[0]}}}") and isinstance(self._variables[names[0]], Typed)
        return Typed(text) if typed else text


def dotted(key: Key) -> str:
    """The key as TOML writes it, with places in a list counted from 1."""
    text = ""
    for part in key:
        if isinstance(part, int):
            text += f"[{part + 1}]"
        elif re.fullmatch(r"[\w-]+", part):
            text += f".{part}"
        else:
            text += f'."{part}"'
    return text.removeprefix(".")


def hint(name: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the choice closest to a misspelt `name`, or else lists them all."""
    listed = list(choices)
    close = get_close_matches(name.lower(), [choice.lower() for choice in listed], 1)
    if close:
        return f"Did you mean {next(choice for choice in listed if choice.lower() == close[0])}?"
    return f"Choose from {', '.join(listed)}."


def _read(path: Path) -> list[str]:
    lines = []
    size = 0
    for line in iter_lines(path):
        lines.append(line)
        size += len(line) + 1
        if size > MAX_FILE_CHARS:
            raise InputError(f"{path} has over {MAX_FILE_CHARS:,} characters, too many for an experiment file.")
    return lines


def _has(values: Any, key: Key) -> bool:
    try:
        for part in key:
            if isinstance(values, str):
                return False
            values = values[part]
    except (LookupError, TypeError):
        return False
    return True


def _plain(value: Any) -> Any:
    """Python callers may give paths and tuples."""
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, bool | int | float):
        return value
    return "" if value is None else str(value)


def _typed(name: str, value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            value = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            raise InputError(f'--set {name}: {value} is no TOML list or table. Write it as ["a", "b"].') from None
    return _marked(value)


def _marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _marked(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_marked, value))
    return Typed(value.strip()) if isinstance(value, str) else value
