"""A moses.ini: its sections, features and weights."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.ini.features import Feature, parse_feature
from moses_ext.ini.flags import ABBREVIATIONS, parse_flags
from moses_ext.ini.values import finite_number, is_true, parse_weights, whole_number
from moses_ext.text.reading import iter_lines
from moses_ext.util.progress import log
from tuning import column_names

_SECTION = re.compile(r"\[\s*([\w-]+)\s*\]")
# Moses prints these before all others.
_STATEFUL = ("LexicalReordering", "Distortion", "KENLM")
_ONE_SCORE = ("Distortion", "KENLM", "WordPenalty", "PhrasePenalty", "UnknownWordPenalty")
_STACK_SEARCHES = (0, 1, 4)
_IGNORED = ""
CHART_SEARCH = 3


@dataclass(frozen=True)
class MosesIni:
    sections: Mapping[str, Sequence[str]]
    """The lines of every section but [feature] and [weight], by its long name."""
    features: Sequence[Feature]
    weights: Mapping[str, Sequence[float]]
    origin: str = field(default="moses.ini", compare=False)
    """What error messages call the file."""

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
                section = heading[1].lower()
                if meant := ABBREVIATIONS.get(heading[1]):
                    log.warning("%s: [%s] is ignored, as in Moses. Its name here is [%s].", where, heading[1], meant)
                    section = _IGNORED
                if section not in ("feature", "weight"):
                    sections.setdefault(section, [])
            elif section is None:
                raise InputError(f"{where}: expected a section such as [feature], not {line[:40]!r}.")
            elif section == "feature":
                features.append(parse_feature(line, unnamed, features, where))
            elif section == "weight":
                weights.update(parse_weights(line, where))
            else:
                sections[section].append(line)
        sections.pop(_IGNORED, None)
        if not features:
            raise InputError(f"{origin} has no [feature] section. Convert an old file with Moses 1.0 or later.")
        return cls(sections, features, weights, origin)

    def text(self) -> str:
        weights = [" ".join([f"{name}=", *map(repr, values)]) for name, values in self.weights.items()]
        sections = {**self.sections, "feature": [f.line() for f in self.features], "weight": weights}
        paragraphs = ["\n".join([f"[{name}]", *lines]) for name, lines in sections.items()]
        return "\n\n".join(paragraphs) + "\n"

    def with_flags(self, flags: Sequence[str]) -> "MosesIni":
        """As in Moses, a flag's values replace the first lines of its section, and any further lines stay."""
        given = parse_flags(flags)
        weights = parse_weights(" ".join(given.pop("weight-overwrite", [])), "-weight-overwrite")
        sections = dict(self.sections)
        for name, values in given.items():
            sections[name] = [*values, *sections.get(name, [])[len(values) :]] if values else []
        return replace(self, sections=sections, weights={**self.weights, **weights})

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
        """Set these weights, by n-best column, and spell out all the others."""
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
        return self.mapped_table(line)

    def mapped_table(self, step: str) -> Feature:
        """The table of a line of [mapping], such as `0 T 1`."""
        words = step.split()
        if words[-2:-1] != ["T"] or not words[-1].isdecimal() or int(words[-1]) >= len(self.tables):
            raise InputError(f"{self.origin}: the mapping step {step!r} names no table in [feature].")
        return self.tables[int(words[-1])]

    def fill(self, feature: Feature) -> list[float]:
        """Our own `fill=a,b`: the log scores that a joined table gives a pair which it lacks. Moses would drop it."""
        words = feature.args["fill"].split(",") if "fill" in feature.args else []
        return [finite_number(word, f"{self.origin}, {feature.name}, fill") for word in words]

    def columns(self, feature: Feature) -> tuple[str, ...]:
        """The n-best columns of the feature's dense scores."""
        width = self.argument(feature, "num-features", self._default_width(feature))
        weights = self.weights.get(feature.name)
        if weights is not None and len(weights) != width:
            raise InputError(f"{self.origin}: {feature.name} has {width} scores, but {len(weights)} weights.")
        return column_names(feature.name, width) if width else ()

    def _default_width(self, feature: Feature) -> int:
        if feature.kind in _ONE_SCORE:
            return 2 if is_true(feature.args.get("oov-feature", "0")) else 1
        if feature.name in self.weights:
            return len(self.weights[feature.name])
        # Any other feature that states neither its width nor weights is taken to have only sparse values.
        return 1 if feature.is_table else 0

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

    @property
    def uses_chart(self) -> bool:
        """Hierarchical, or one of the syntax-based searches that only Moses has."""
        return self.integer("search-algorithm", 0) not in _STACK_SEARCHES

    def words(self, section: str) -> list[str]:
        return [word for line in self.sections.get(section, []) for word in line.split()]

    def switch(self, section: str) -> bool:
        """A flag without a value is on."""
        words = self.words(section)
        return is_true(words[0]) if words else section in self.sections

    def number(self, section: str, default: float) -> float:
        words = self.words(section)
        return finite_number(words[0], f"{self.origin}, [{section}]") if words else default

    def integer(self, section: str, default: int, least: int = 0) -> int:
        words = self.words(section)
        return whole_number(words[0], f"{self.origin}, [{section}]", least) if words else default

    def argument(self, feature: Feature, key: str, default: int) -> int:
        return whole_number(feature.args.get(key, str(default)), f"{self.origin}, {feature.name}, {key}")
