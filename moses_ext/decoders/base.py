"""What every decoder takes and gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from moses_ext.decoders.derivations import Links, Step
from moses_ext.decoders.reserved import refuse_reserved
from moses_ext.errors import InputError
from moses_ext.ini.features import Feature
from moses_ext.ini.flags import check_flags, parse_flags
from moses_ext.ini.parsing import MosesIni
from moses_ext.ini.paths import located
from moses_ext.ini.values import whole_number
from moses_ext.native._core import LanguageModel
from moses_ext.tables.sentence import SentenceTable
from tuning import NbestList, Search

DECODERS = ("embedded", "moses", "docker")


@dataclass(frozen=True)
class DecoderOptions:
    """Which decoder runs, and how."""

    decoder: str = "embedded"
    flags: tuple[str, ...] = ()
    """Moses's own flags, such as ("-distortion-limit", "4"), which override the model's."""
    threads: int | None = None
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers see the model's folder."""
    moses: Path | None = None
    """The folder with the `moses` program; by default MOSES_BIN."""
    image: str = "moses-ext"
    timeout: float = 3600
    """Seconds without progress after which Moses counts as hung; 0 waits for ever."""
    process_per_sentence: bool = False
    guess_unknown: bool = True
    """Whether a model of raw text translates unknown words by their stems, parts or letters. Else they are copied."""
    memory: bool = True
    """Whether stored translations and repaired near matches are used. Else every line is decoded."""

    def __post_init__(self) -> None:
        if self.decoder not in DECODERS:
            raise InputError(f"Unknown decoder {self.decoder!r}. Choose from {', '.join(DECODERS)}.")
        check_flags(self.flags)
        refuse_reserved(self.flags)
        threads = parse_flags(self.flags).get("threads", ["all"])[0]
        if self.threads is None and threads != "all":
            object.__setattr__(self, "threads", whole_number(threads, "-threads", least=1))


@dataclass(frozen=True)
class System:
    """A moses.ini in which the features without a `path` are supplied from memory.

    Such a table is each sentence's own, such a reordering model is the scores that its pairs carry, and such
    a language model is `language_model`. A hierarchical system's glue rules, without a path, are Moses's usual ones.
    """

    ini: MosesIni
    folder: Path = field(default_factory=Path)
    """Where relative paths start."""
    language_model: LanguageModel | None = None

    def path(self, feature: Feature) -> Path | None:
        return located(feature.args["path"], self.folder) if "path" in feature.args else None


class DerivedList(Protocol):
    """A sentence's n-best list, which can tell how each entry came about."""

    @property
    def nbest(self) -> NbestList: ...

    def derivation(self, entry: int) -> list[Step] | None:
        """Phrases in target order, and a rule after those that fill its gaps. None if they are not known."""
        ...

    def links(self, entry: int) -> Links: ...


class Decoder(Protocol):
    def derive(self, tables: Iterable[SentenceTable], search: Search, nbest: int) -> Iterator[DerivedList]:
        """A list of up to `nbest` distinct translations per sentence, with the columns of `search.weights`."""
        ...
