"""An option that takes one value is never given twice unseen."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_type_hints

from typer.core import TyperCommand

from moses_ext.errors import InputError
from moses_ext.ini.flags import flag_name
from moses_ext.util.progress import log


class RepeatCheckingCommand(TyperCommand):
    """A second file is refused. A second setting wins with a warning, since scripts override settings that way."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count == 1 or option.multiple or option.is_eager:
                continue
            name = "/".join([*option.opts, *option.secondary_opts])
            if _names_a_file(self.callback, option.name):
                raise InputError(f"{name} is given {count} times, but `{self.name}` takes only one.")
            _warn(name, count)
        return super().parse_args(ctx, args)


def warn_of_repeated_flags(words: Sequence[str]) -> None:
    """For Moses's own flags."""
    for name, count in Counter(filter(None, map(flag_name, words))).items():
        if count > 1:
            _warn(f"-{name}", count)


def _names_a_file(command: Any, parameter: str | None) -> bool:
    return get_type_hints(command)[parameter or ""] in (Path, Path | None)


def _warn(name: str, count: int) -> None:
    log.warning("%s is given %d times, and only the last is used.", name, count)
