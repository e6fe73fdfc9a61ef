"""How a model cuts the text of both languages into tokens. It is settled at training, and never changes after."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from moses_ext.text.learned.breaks import breaker_version
from moses_ext.text.learned.corpus import PairScanner
from moses_ext.text.learned.scanning import Scanner, clean
from moses_ext.text.learned.slots import SlotRules
from moses_ext.text.learned.word_rules import WordRules, learn_word_rules
from moses_ext.util.files import write_text

_FILE = "reading.json"


@dataclass(frozen=True)
class ReadingRules:
    source: WordRules
    target: WordRules
    slots: SlotRules = field(default_factory=SlotRules)
    icu_version: str = ""
    """Of the dictionaries that cut the corpus, if it is in a script without spaces."""

    @classmethod
    def learn(cls, sources: Sequence[str], targets: Sequence[str], languages: tuple[str, str]) -> "ReadingRules":
        """The slot rules come later, since they are learned from the scanned pairs."""
        source, target = learn_word_rules(sources, languages[0]), learn_word_rules(targets, languages[1])
        return cls(source, target, icu_version=breaker_version() if source.needs_icu or target.needs_icu else "")

    @cached_property
    def scanners(self) -> PairScanner:
        return PairScanner(Scanner(self.source), Scanner(self.target))

    def monolingual_tokens(self, line: str) -> Sequence[str]:
        """Of text in the target language that has no source."""
        return self.slots.monolingual_tokens(self.scanners.target.scan(clean(line)))

    def save(self, folder: Path) -> None:
        write_text(folder / _FILE, json.dumps(asdict(self), ensure_ascii=False))

    @classmethod
    def load(cls, folder: Path) -> "ReadingRules":
        stored = json.loads((folder / _FILE).read_bytes())
        source, target = WordRules(**stored["source"]), WordRules(**stored["target"])
        return cls(source, target, SlotRules(**stored["slots"]), stored["icu_version"])
