"""manifest.json: what a model is, and which part folders hold it. docs/architecture.md describes the layout."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from moses_ext.errors import ModelError
from moses_ext.util.files import write_text

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
PARTS = "parts"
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


@dataclass(frozen=True)
class Manifest:
    src_lang: str
    tgt_lang: str
    ini: str
    """The untuned system; see `decoders.base.System`. Relative paths start at the model's folder."""
    tokenized: bool = False
    attached: bool = False
    """Made from a user's Moses system, so text is tokenised as Moses's scripts do it."""
    preset: str | None = None
    context: list[str] = field(default_factory=list)
    context_features: list[str] = field(default_factory=list)
    neighbour_overlap: bool = False
    lm_weight: float | None = None
    """The share of the corpus's language model in the mixture with the monolingual one."""
    lm_from_corpus: bool = False
    tuned: Tuned | None = None
    parts: dict[str, str] = field(default_factory=dict)
    """Role -> folder under parts/. A part is never changed once the manifest names it."""
    sizes: dict[str, int] = field(default_factory=dict)
    """Of every file under parts/, so that a damaged model is refused before anything is mapped."""

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            raise ModelError(f"{folder} is not a model: it has no {MANIFEST}. Make one with `train` or `attach`.")
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("format") != _FORMAT:
                raise ValueError("another program wrote it")
            if (version := fields.pop("format_version")) > FORMAT_VERSION:
                raise ModelError(
                    f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade moses-ext."
                )
            return cls(**{**fields, "tuned": fields["tuned"] and Tuned(**fields["tuned"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"{path} is damaged ({error}). Copy the model again, or retrain it.") from None

    def write(self, folder: Path) -> None:
        fields = {"format": _FORMAT, "format_version": FORMAT_VERSION, **asdict(self)}
        write_text(folder / MANIFEST, json.dumps(fields, indent=1, ensure_ascii=False) + "\n")

    def check_files(self, folder: Path) -> None:
        for name, size in self.sizes.items():
            path = folder / PARTS / name
            if not path.is_file() or path.stat().st_size != size:
                raise ModelError(
                    f"{path} is missing or has not the {size:,} bytes that it was written with. "
                    "Copy the model again, or retrain it."
                )
