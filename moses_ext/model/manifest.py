"""manifest.json: what a model is, and which part folders hold it. docs/models.md describes the layout."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from moses_ext.errors import ModelError
from moses_ext.util.checksums import file_checksum, fingerprint
from moses_ext.util.files import write_text
from moses_ext.util.ownership import MANIFEST, PARTS

FORMAT_VERSION = 10
REMEDY = "Copy the model again, or retrain it."
_FORMAT = "moses-ext model"


@dataclass(frozen=True)
class Tuned:
    """The search weights and settings that the stored scorer belongs with."""

    weights: dict[str, float]
    flags: list[str]
    nbest: int
    features: list[str]
    """The columns that are added to the decoder's lists."""
    dev_bleu: float
    settings: dict[str, Any]
    whole_lines: bool = False
    """Whether a line of several sentences was better translated as one."""
    fewest_words: int = 0
    """The scorer does not overrule the decoder on a sentence with fewer. 0 leaves the scorer unguarded."""
    confidence: dict[str, float] = field(default_factory=dict)
    """The weights of `translation.confidence`."""
    drops_loops: bool = False
    """Whether the scorer learned from lists without neural finds that repeat themselves, as from format 8 on."""
    counts_marks: bool = False
    """Whether it learned from finds whose quotes and brackets were checked by their number, as from format 9 on."""
    rewards_coverage: bool = False
    """Whether it learned from searches with a reward for covering the source, as from format 10 on."""


@dataclass(frozen=True)
class Part:
    """A folder under parts/, which never changes once it is finished. Its files go by their paths from parts/."""

    name: str
    sizes: Mapping[str, int]
    checksums: Mapping[str, str]
    """Empty in a model of format 1."""

    @classmethod
    def measure(cls, model: Path, name: str) -> "Part":
        """Read the finished folder."""
        root = model / PARTS
        files = {path.relative_to(root).as_posix(): path for path in sorted((root / name).rglob("*")) if path.is_file()}
        sizes = {file: path.stat().st_size for file, path in files.items()}
        return cls(name, sizes, {file: file_checksum(path) for file, path in files.items()})

    def content(self) -> str:
        """The same for equal files, whatever the part's name."""
        return fingerprint({file.removeprefix(self.name): checksum for file, checksum in self.checksums.items()})


@dataclass(frozen=True)
class Manifest:
    src_lang: str
    tgt_lang: str
    ini: str
    """The untuned system; see `decoders.base.System`. Relative paths start at the model's folder."""
    tokenized: bool = False
    attached: bool = False
    """Made from a user's Moses system, so text is tokenised as Moses's scripts do it."""
    moses_tokeniser: str = "sacremoses"
    """For an attached system: the one that fits its corpus, of those in `text.fixed.words`."""
    preset: str | None = None
    context: list[str] = field(default_factory=list)
    context_features: list[str] = field(default_factory=list)
    neighbour_overlap: bool = False
    corpora: list[str] = field(default_factory=list)
    """The names of the corpora, given or found, whose trust is tuned. Empty if all pairs count as one."""
    respell_at_tuning: bool = False
    """The corpus is yet to be respelled, as the references of the first tuning show."""
    align_stems: int = 0
    """How many first letters of a word the aligner sees, also of pairs that are added later; 0 for all."""
    subwords: int = 0
    """How many pieces the subword system has, which `tune` builds; 0 for none."""
    subword_weights: dict[str, float] = field(default_factory=dict)
    """Its search weights, if the last tuning kept it."""
    lm_weight: float | None = None
    """The share of the corpus's language model in the mixture with the monolingual one."""
    lm_from_corpus: bool = False
    language_tags: list[str] = field(default_factory=list)
    """The two languages with any region or script that the user named. Format 1 lacks them."""
    journal: str = ""
    """The name of the file in which `add` notes its pairs. A model before format 5 has none."""
    merged_bytes: int = 0
    """How much of the journal the parts have taken in."""
    tuned: Tuned | None = None
    parts: dict[str, str] = field(default_factory=dict)
    """Role -> folder under parts/."""
    sizes: dict[str, int] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)

    @property
    def languages(self) -> tuple[str, str]:
        source, target = self.language_tags or (self.src_lang, self.tgt_lang)
        return source, target

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Raises ModelError if it is missing, damaged, or of a later format."""
        path = folder / MANIFEST
        if not path.is_file():
            raise ModelError(f"{folder} is not a model: it has no {MANIFEST}. Make one with `train` or `attach`.")
        try:
            fields = json.loads(path.read_bytes())
            _check_header(fields, path)
            return cls(**{**fields, "tuned": fields["tuned"] and Tuned(**fields["tuned"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"{path} is damaged ({error}). {REMEDY}") from None

    def write(self, folder: Path) -> None:
        # By way of JSON, so that the checksum is of the very values that `read` will find.
        content = json.loads(json.dumps(asdict(self)))
        fields = {"format": _FORMAT, "format_version": FORMAT_VERSION, "checksum": fingerprint(content), **content}
        write_text(folder / MANIFEST, json.dumps(fields, indent=1, ensure_ascii=False) + "\n")

    def part(self, role: str) -> Part:
        name = self.parts[role]
        sizes = {file: size for file, size in self.sizes.items() if file.startswith(f"{name}/")}
        return Part(name, sizes, {file: self.checksums[file] for file in sizes if file in self.checksums})

    def with_parts(self, parts: Mapping[str, Part]) -> "Manifest":
        """With these parts, by role, and no others."""
        ordered = dict(sorted(parts.items()))
        return replace(
            self,
            parts={role: part.name for role, part in ordered.items()},
            sizes={file: size for part in ordered.values() for file, size in part.sizes.items()},
            checksums={file: checksum for part in ordered.values() for file, checksum in part.checksums.items()},
        )


def _check_header(fields: dict[str, Any], path: Path) -> None:
    """Take the format, its version and the manifest's own checksum out of `fields`."""
    if fields.pop("format") != _FORMAT:
        raise ValueError("another program wrote it")
    version = fields.pop("format_version")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. Upgrade moses-ext."
        )
    if version == 1:
        return
    checksum = fields.pop("checksum")
    if checksum != fingerprint(fields):
        raise ValueError("its content does not match its checksum")
