"""moses.ini: its sections, features and weights, and the command-line flags that override them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.text.reading import iter_lines
from tuning import column_names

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
_SECTION = re.compile(r"\[\s*([\w-]+)\s*\]")
_TRUE = ("1", "true", "yes", "y")
# Moses prints these before all others.
_STATEFUL = ("LexicalReordering", "Distortion", "KENLM")
_LARGEST_NUMBER = 1e20
CHART_SEARCH = 3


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
        return self.args.get("tuneable", str(self.kind != "UnknownWordPenalty")).lower() in _TRUE

    def with_args(self, args: Mapping[str, object]) -> "Feature":
        return replace(self, args={**self.args, **{key: str(value) for key, value in args.items()}})

    def without(self, key: str) -> "Feature":
        return replace(self, args={name: value for name, value in self.args.items() if name != key})

    def line(self) -> str:
        return " ".join([self.kind, f"name={self.name}", *(f"{key}={value}" for key, value in self.args.items())])


@dataclass(frozen=True)
class MosesIni:
    sections: Mapping[str, Sequence[str]]
    features: Sequence[Feature]
    weights: Mapping[str, Sequence[float]]
    origin: str = field(default="moses.ini", compare=False)

    @classmethod
    def read(cls, path: Path) -> "MosesIni":
        return cls.parse(iter_lines(path), str(path))

    @classmethod
    def parse(cls, lines: Iterable[str], origin: str = "moses.ini") -> "MosesIni":
        sections: dict[str, list[str]] = {}
        features: list[Feature] = []
        weights: dict[str, list[float]] = {}
        unnamed: Counter[str] = Counter()
        section = None
        for number, raw in enumerate(lines, 1):
            where, line = f"{origin}, line {number}", raw.partition("#")[0].strip()
            if not line:
                continue
            if heading := _SECTION.fullmatch(line):
                section = _ABBREVIATIONS.get(heading[1].lower(), heading[1].lower())
                if section not in ("feature", "weight"):
                    sections.setdefault(section, [])
            elif section is None:
                raise InputError(f"{where}: expected a section such as [feature], not {line[:40]!r}.")
            elif section == "feature":
                features.append(_parse_feature(line, unnamed, features, where))
            elif section == "weight":
                weights.update(parse_weights(line, where))
            else:
                sections[section].append(line)
        if not features:
            raise InputError(f"{origin} has no [feature] section. Convert an old file with Moses 1.0 or later.")
        return cls(sections, features, weights, origin)

    def text(self) -> str:
        weights = [" ".join([f"{name}=", *map(repr, values)]) for name, values in self.weights.items()]
        sections = {**self.sections, "feature": [f.line() for f in self.features], "weight": weights}
        return "\n".join("".join(f"{line}\n" for line in (f"[{name}]", *lines)) for name, lines in sections.items())

    def with_flags(self, flags: Sequence[str]) -> "MosesIni":
        """Each flag replaces the section of its name, as in Moses."""
        given = parse_flags(flags)
        weights = parse_weights(" ".join(given.pop("weight-overwrite", [])), "-weight-overwrite")
        return replace(self, sections={**self.sections, **given}, weights={**self.weights, **weights})

    def with_features(self, *changed: Feature) -> "MosesIni":
        """Replace the features of these names, and append the others."""
        return replace(self, features=list({f.name: f for f in (*self.features, *changed)}.values()))

    def with_switches_set(self) -> "MosesIni":
        """Moses ignores an empty section, so a flag without a value is written as 1."""
        return replace(self, sections={name: lines or ["1"] for name, lines in self.sections.items()})

    def with_joined_table(self, table: Feature, weights: Sequence[float]) -> "MosesIni":
        """Append `table`, and join it to the first step of [mapping]."""
        first, *others = self.sections.get("mapping") or ["0 T 0"]
        joined = " ".join([*first.split()[:-1], str(len(self.tables))])
        sections = {**self.sections, "mapping": [first, joined, *others]}
        return MosesIni(sections, [*self.features, table], {**self.weights, table.name: weights}, self.origin)

    def without_table(self, table: Feature) -> "MosesIni":
        """Undo `with_joined_table`."""
        step = ["T", str(self.tables.index(table))]
        mapping = [line for line in self.sections["mapping"] if line.split()[-2:] != step]
        features = [feature for feature in self.features if feature.name != table.name]
        weights = {name: row for name, row in self.weights.items() if name != table.name}
        return MosesIni({**self.sections, "mapping": mapping}, features, weights, self.origin)

    def with_column_weights(self, weights: Mapping[str, float]) -> "MosesIni":
        merged = {**self.column_weights(self.features), **weights}
        dense = {f.name: [float(merged[name]) for name in self.columns(f)] for f in self.features}
        return replace(self, weights={**self.weights, **{name: row for name, row in dense.items() if row}})

    def feature(self, name: str) -> Feature:
        return next(feature for feature in self.features if feature.name == name)

    @property
    def tables(self) -> list[Feature]:
        return [feature for feature in self.features if feature.is_table]

    def first_table(self) -> Feature:
        """The table of the first step of [mapping]."""
        line = (self.sections.get("mapping") or ["0 T 0"])[0]
        *_, kind, number = ["", *line.split()]
        if kind != "T" or not number.isdecimal() or int(number) >= len(self.tables):
            raise InputError(f"{self.origin}: the mapping step {line!r} names no table in [feature].")
        return self.tables[int(number)]

    def fill(self, feature: Feature) -> list[float]:
        """Our own `fill=a,b`: the log scores that a joined table gives a pair which it lacks. Moses would drop it."""
        words = feature.args["fill"].split(",") if "fill" in feature.args else []
        return [_number(word, f"{self.origin}, {feature.name}, fill") for word in words]

    def columns(self, feature: Feature) -> tuple[str, ...]:
        # A feature that states neither its width nor weights is taken to have only sparse values.
        listed = len(self.weights.get(feature.name, [1] * feature.is_table))
        is_plain = feature.kind in ("Distortion", "KENLM", "WordPenalty", "PhrasePenalty", "UnknownWordPenalty")
        counts_unknown_words = feature.args.get("oov-feature", "0").lower() in _TRUE
        width = self.argument(feature, "num-features", 1 + counts_unknown_words if is_plain else listed)
        if feature.name in self.weights and listed != width:
            raise InputError(f"{self.origin}: {feature.name} has {width} scores, but {listed} weights.")
        return column_names(feature.name, width) if width else ()

    def listed_features(self) -> list[Feature]:
        """The features that n-best lists show, in Moses's order."""
        return sorted((f for f in self.features if f.tunable), key=lambda f: f.kind not in _STATEFUL)

    def column_weights(self, features: Iterable[Feature] | None = None) -> dict[str, float]:
        """The weights by n-best column, of the listed features by default. Moses takes 1 for a missing weight."""
        weights: dict[str, float] = {}
        for feature in self.listed_features() if features is None else features:
            names = self.columns(feature)
            weights.update(zip(names, self.weights.get(feature.name, [1.0] * len(names)), strict=True))
        return weights

    @property
    def hierarchical(self) -> bool:
        return self.integer("search-algorithm", 0) == CHART_SEARCH

    def words(self, section: str) -> list[str]:
        return [word for line in self.sections.get(section, []) for word in line.split()]

    def switch(self, section: str) -> bool:
        return section in self.sections and (self.words(section) or ["1"])[0].lower() in _TRUE

    def number(self, section: str, default: float) -> float:
        words = self.words(section)
        return _number(words[0], f"{self.origin}, [{section}]") if words else default

    def integer(self, section: str, default: int, least: int = 0) -> int:
        words = self.words(section)
        return whole_number(words[0], f"{self.origin}, [{section}]", least) if words else default

    def argument(self, feature: Feature, key: str, default: int) -> int:
        return whole_number(feature.args.get(key, str(default)), f"{self.origin}, {feature.name}, {key}")


def parse_flags(flags: Sequence[str]) -> dict[str, list[str]]:
    """The values after each flag, by its long name."""
    parsed: dict[str, list[str]] = {}
    values = None
    for word in flags:
        if flag := _FLAG.fullmatch(word):
            values = parsed[_ABBREVIATIONS.get(flag[1], flag[1])] = []
        elif values is None:
            raise InputError(f"Expected a Moses flag such as -distortion-limit, not {word!r}.")
        else:
            values.append(word)
    return parsed


def parse_weights(text: str, where: str) -> dict[str, list[float]]:
    weights: dict[str, list[float]] = {}
    values = None
    for word in re.sub(r"\s*=", "= ", text).split():
        if word.endswith("="):
            values = weights[word[:-1]] = []
        elif values is None:
            raise InputError(f"{where}: expected weights such as 'LM0= 0.5', not {word!r}.")
        else:
            values.append(_number(word, where))
    return weights


def whole_number(text: str, where: str, least: int = 0) -> int:
    if not re.fullmatch(r"-?[0-9]{1,9}", text) or int(text) < least:
        raise InputError(f"{where}: expected a whole number of at least {least}, not {text!r}.")
    return int(text)


def _number(text: str, where: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{where}: {text!r} is not a finite number.")
    if abs(value) > _LARGEST_NUMBER:
        raise InputError(f"{where}: {text} is too large for the decoder's sums. The limit is {_LARGEST_NUMBER:g}.")
    return value


def _parse_feature(line: str, unnamed: Counter[str], earlier: Sequence[Feature], where: str) -> Feature:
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
