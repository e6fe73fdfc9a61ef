"""An option that takes one value is never given twice unseen."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from typer.core import TyperCommand

from moses_ext.ini.flags import flag_name
from moses_ext.util.progress import log


class RepeatCheckingCommand(TyperCommand):
    """The last value wins with a warning. It is not refused, since scripts override an option that way."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count == 1 or option.multiple or option.is_eager:
                continue
            _warn("/".join([*option.opts, *option.secondary_opts]), count)
        return super().parse_args(ctx, args)


def warn_of_repeated_flags(words: Sequence[str]) -> None:
    """For Moses's own flags."""
    for name, count in Counter(filter(None, map(flag_name, words))).items():
        if count > 1:
            _warn(f"-{name}", count)


def _warn(name: str, count: int) -> None:
    log.warning("%s is given %d times, and only the last is used.", name, count)
