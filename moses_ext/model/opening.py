"""A model folder, opened."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from moses_ext.decoders.base import System
from moses_ext.index.lookup import CorpusIndex
from moses_ext.ini.parsing import MosesIni
from moses_ext.lm.storage import load_language_model
from moses_ext.model.editing import editing
from moses_ext.model.manifest import PARTS, Manifest
from moses_ext.tables.sentence import TableMaker
from moses_ext.text.output import Detokeniser
from moses_ext.text.recasing import Recaser
from moses_ext.text.tokenising import Tokeniser
from sentctx import SentenceSpace
from tuning import Scorer

if TYPE_CHECKING:
    from moses_ext.native._core import LanguageModel
    from moses_ext.neural import NeuralModel

StrPath = str | PathLike[str]
SCORER_FILE = "scorer.safetensors"


class Model:
    """Opening reads only the manifest; each part is memory-mapped when first used.

    `folder`, `src_lang`, `tgt_lang`, `dev_bleu` and `copy_to` are public; the rest serves the package.
    """

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self.manifest = Manifest.read(self.folder)
        self.manifest.check_files(self.folder)
        self.src_lang, self.tgt_lang = self.manifest.src_lang, self.manifest.tgt_lang

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def dev_bleu(self) -> float | None:
        """None until the model is tuned."""
        return self.manifest.tuned.dev_bleu if self.manifest.tuned else None

    def copy_to(self, folder: StrPath) -> "Model":
        """A model that can be changed on its own. On one disk the two share their files."""
        with editing(Path(folder), self.manifest) as draft:
            for role, name in self.manifest.parts.items():
                draft.share_part(role, self.folder / PARTS / name)
        return Model(folder)

    def has(self, role: str) -> bool:
        return role in self.manifest.parts

    def part(self, role: str) -> Path:
        return self.folder / PARTS / self.manifest.parts[role]

    @cached_property
    def index(self) -> CorpusIndex:
        return CorpusIndex(self.part("index"))

    @cached_property
    def spaces(self) -> list[SentenceSpace]:
        return [SentenceSpace.load(self.part(f"context{n}")) for n in range(len(self.manifest.context))]

    @cached_property
    def table_maker(self) -> TableMaker:
        return TableMaker(self.index, self.spaces, self.manifest.context_features, context_only=self.manifest.attached)

    @cached_property
    def language_model(self) -> "LanguageModel | None":
        return load_language_model(self.part("lm")) if self.has("lm") else None

    @cached_property
    def scorer(self) -> Scorer | None:
        return Scorer.load(self.part("tuning") / SCORER_FILE) if self.manifest.tuned else None

    @cached_property
    def neural_models(self) -> list["NeuralModel"]:
        roles = [role for role in self.manifest.parts if role.startswith("neural")]
        if not roles:
            return []
        from moses_ext.neural import NeuralModel

        return [NeuralModel.load(self.part(role)) for role in roles]

    @cached_property
    def source_tokeniser(self) -> Tokeniser:
        return self._tokeniser(self.src_lang, "source")

    @cached_property
    def target_tokeniser(self) -> Tokeniser:
        return self._tokeniser(self.tgt_lang, "target")

    def _tokeniser(self, language: str, side: str) -> Tokeniser:
        cased = self.has("truecaser") and (self.part("truecaser") / side).exists()
        truecaser = self.part("truecaser") / side if cased else None
        return Tokeniser(language, self.manifest.tokenized, truecaser, self.manifest.attached)

    @cached_property
    def detokeniser(self) -> Detokeniser:
        recaser = Recaser.load(self.part("recaser")) if self.has("recaser") else None
        return Detokeniser(self.tgt_lang, self.manifest.tokenized, recaser, self.manifest.attached)

    def system(self, flags: tuple[str, ...] = (), tuned: bool = True) -> System:
        """The decoder's configuration: with the tuned weights and search settings if there are any, then `flags`."""
        ini = MosesIni.parse(self.manifest.ini.split("\n"), f"the model {self.folder}")
        if tuned and self.manifest.tuned:
            ini = ini.with_flags(self.manifest.tuned.flags).with_column_weights(self.manifest.tuned.weights)
        return System(ini.with_flags(flags), self.folder.absolute(), self.language_model)
