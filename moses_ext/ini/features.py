"""One line of a moses.ini's [feature] section."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from moses_ext.errors import InputError
from moses_ext.ini.values import is_true


@dataclass(frozen=True)
class Feature:
    kind: str
    name: str
    args: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_table(self) -> bool:
        return self.kind.startswith("PhraseDictionary") or self.kind in ("ProbingPT", "RuleTable", "Mmsapt")

    @property
    def tunable(self) -> bool:
        if "tuneable" in self.args:
            return is_true(self.args["tuneable"])
        return self.kind != "UnknownWordPenalty"

    def with_args(self, args: Mapping[str, object]) -> "Feature":
        return replace(self, args={**self.args, **{key: str(value) for key, value in args.items()}})

    def without(self, key: str) -> "Feature":
        return replace(self, args={name: value for name, value in self.args.items() if name != key})

    def line(self) -> str:
        return " ".join([self.kind, f"name={self.name}", *(f"{key}={value}" for key, value in self.args.items())])


def parse_feature(line: str, unnamed: Counter[str], earlier: Sequence[Feature], where: str) -> Feature:
    """A feature without a name gets its kind and the next number of that kind, which `unnamed` counts."""
    kind, *words = re.sub(r"\s*=\s*", "=", line).split()
    if "=" in kind:
        raise InputError(f"{where}: a feature starts with its kind, such as KENLM, not with {kind[:40]!r}.")
    if loose := [word for word in words if "=" not in word]:
        raise InputError(f"{where}: expected key=value, not {loose[0]!r}. Moses cannot read paths with spaces.")
    args = dict(word.split("=", 1) for word in words)
    if args.get("path") == "":
        raise InputError(f"{where}: path= names no file.")
    if "name" not in args:
        args["name"] = f"{kind}{unnamed[kind]}"
        unnamed[kind] += 1
    name = args.pop("name")
    if not name or "=" in name:
        raise InputError(f"{where}: {name[:40]!r} cannot name a feature. Give one word without =.")
    if any(feature.name == name for feature in earlier):
        raise InputError(f"{where}: a second feature is named {name}.")
    return Feature(kind, name, args)
