"""A model folder, opened."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from moses_ext.decoders.base import System
from moses_ext.errors import ModelError
from moses_ext.index.lookup import CorpusIndex
from moses_ext.ini.parsing import MosesIni
from moses_ext.ini.paths import files_at, located
from moses_ext.lm.storage import load_language_model
from moses_ext.memory.entries import MEMORY, StoredEntries
from moses_ext.memory.exact import Memory
from moses_ext.memory.journal import Addition, read_journal
from moses_ext.memory.matches import is_stored_or_nearly
from moses_ext.memory.origins import ORIGINS, OriginList
from moses_ext.memory.pairs import TrainingPairs
from moses_ext.memory.recent import Additions, Recent
from moses_ext.memory.segments import Segments
from moses_ext.model.checking import check_every_byte, check_parts
from moses_ext.model.editing import editing
from moses_ext.model.leases import lease_model
from moses_ext.model.manifest import Manifest
from moses_ext.native._core import LanguageModel
from moses_ext.neural.pretrained import PRETRAINED, Pretrained
from moses_ext.tables.columns import TableColumns
from moses_ext.tables.provenance import PROVENANCE, Provenance, load_labels
from moses_ext.tables.sentence import TableMaker
from moses_ext.text.codec import Codec, Source
from moses_ext.text.fixed.codec import FixedCodec
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.text.limits import check_token_lengths
from moses_ext.util.files import StrPath
from moses_ext.util.ownership import PARTS
from sentctx import SentenceSpace
from tuning import Scorer

if TYPE_CHECKING:
    from moses_ext.neural import NeuralModel
    from moses_ext.tables.conserving import ConservingFilter
    from moses_ext.text.learned.reading_rules import ReadingRules

SCORER_FILE = "scorer.safetensors"


class Model:
    """A snapshot: it stays as it was opened, whatever a command does to the folder afterwards.

    Opening refuses a damaged model. Each part is memory-mapped when first used.
    `folder`, `src_lang`, `tgt_lang`, `dev_bleu` and `copy_to` are public; the rest serves the package.
    """

    unmerged: Sequence[Addition] = ()
    """What the journal holds beyond the parts."""

    def __init__(self, folder: StrPath) -> None:
        manifest, self._lease = lease_model(Path(folder))
        self._open(Path(folder), manifest)
        try:
            self.unmerged, self._journal_end = _unmerged(Path(folder), manifest)
        except ModelError:
            if Manifest.read(Path(folder)).journal == manifest.journal:
                raise
            Model.__init__(self, folder)  # a new model has just taken its place

    @classmethod
    def at(cls, folder: Path, manifest: Manifest, unmerged: Sequence[Addition] = ()) -> "Model":
        """The model that `manifest` describes, for a caller who sees to it that its parts stay.

        That is a writer with its draft, or a cluster's worker whose client has the model open.
        """
        model = cls.__new__(cls)
        model._open(folder, manifest)
        model.unmerged = unmerged
        return model

    def _open(self, folder: Path, manifest: Manifest) -> None:
        check_parts(folder, manifest)
        self._describe(folder, manifest)

    def _describe(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.absolute_folder = folder.absolute()
        """The program may change its working folder before a part is first used."""
        self.src_lang, self.tgt_lang = manifest.src_lang, manifest.tgt_lang

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def dev_bleu(self) -> float | None:
        """None until the model is tuned."""
        return self.manifest.tuned.dev_bleu if self.manifest.tuned else None

    def copy_to(self, folder: StrPath) -> "Model":
        """A model that can be changed on its own. On one disk the two share their files."""
        with editing(Path(folder), self.manifest, self.unmerged) as draft:
            for role in self.manifest.parts:
                draft.share_part(role, self.absolute_folder, self.manifest.part(role))
        return Model(folder)

    def catch_up(self) -> None:
        """For a server, from one thread at a time: take in what has been added since, and so end the snapshot."""
        if not self.manifest.journal or self.journal.stat().st_size == self._journal_end:
            return
        additions, (more, end) = self.additions, read_journal(self.journal, self._journal_end)
        _teach(self.codec, more)
        additions.recent = additions.recent.followed_by(more, self.index, self.spaces)
        self.unmerged, self._journal_end = additions.recent.additions, end

    def with_roles_from(self, prefix: str) -> "Model":
        """This model as if the parts whose roles start with `prefix` had the rest of those as their roles."""
        parts = self.manifest.parts
        moved = {role.removeprefix(prefix): name for role, name in parts.items() if role.startswith(prefix)}
        view = Model.__new__(Model)
        view._describe(self.absolute_folder, replace(self.manifest, parts={**parts, **moved}))
        return view

    def has(self, role: str) -> bool:
        return role in self.manifest.parts

    def part(self, role: str) -> Path:
        return self.absolute_folder / PARTS / self.manifest.parts[role]

    @property
    def journal(self) -> Path:
        return self.absolute_folder / self.manifest.journal

    @cached_property
    def index(self) -> CorpusIndex:
        return CorpusIndex(self.part("index"))

    @cached_property
    def spaces(self) -> list[SentenceSpace]:
        return [SentenceSpace.load(self.part(f"context{number}")) for number in range(len(self.manifest.context))]

    @cached_property
    def columns(self) -> TableColumns:
        manifest = self.manifest
        return TableColumns(
            manifest.context, manifest.context_features, self._ini.hierarchical, manifest.attached, manifest.corpora
        )

    @cached_property
    def provenance(self) -> Provenance | None:
        if not self.has(PROVENANCE):
            return None
        return Provenance(load_labels(self.part(PROVENANCE)), self.manifest.corpora, self.index)

    @cached_property
    def table_maker(self) -> TableMaker:
        return TableMaker(self.index, self.spaces, self.columns, self.pair_filter, self.provenance, self.additions)

    @cached_property
    def language_model(self) -> LanguageModel | None:
        return load_language_model(self.part("lm")) if self.has("lm") else None

    @cached_property
    def scorer(self) -> Scorer | None:
        return Scorer.load(self.part("tuning") / SCORER_FILE) if self.manifest.tuned else None

    @property
    def neural_roles(self) -> list[str]:
        return [role for role in self.manifest.parts if role.startswith("neural")]

    @cached_property
    def neural_models(self) -> list["NeuralModel"]:
        if not self.neural_roles:
            return []
        from moses_ext.neural import NeuralModel

        return [NeuralModel.load(self.part(role)) for role in self.neural_roles]

    @cached_property
    def pretrained(self) -> Pretrained | None:
        return Pretrained(self.part(PRETRAINED)) if self.has(PRETRAINED) else None

    @cached_property
    def segments(self) -> Segments | None:
        return Segments(self.part("segments")) if self.has("segments") else None

    @cached_property
    def origins(self) -> OriginList | None:
        return OriginList.load(self.part(ORIGINS)) if self.has(ORIGINS) else None

    @cached_property
    def entries(self) -> StoredEntries | None:
        return StoredEntries(self.part(MEMORY)) if self.has(MEMORY) else None

    @cached_property
    def additions(self) -> Additions:
        return Additions(Recent().followed_by(self.unmerged, self.index, self.spaces)) if self.unmerged else Additions()

    @cached_property
    def pairs(self) -> TrainingPairs:
        return TrainingPairs(self.index, self.spaces, self.segments, self.origins, self.additions)

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.entries, self.additions, self.codec.write_number, self.tgt_lang)

    @cached_property
    def reading_rules(self) -> "ReadingRules":
        from moses_ext.text.learned.reading_rules import ReadingRules

        return ReadingRules.load(self.part("writing"))

    @cached_property
    def codec(self) -> Codec:
        if self.has("writing"):
            from moses_ext.text.learned.codec import LearnedCodec
            from moses_ext.text.learned.writer import Writer

            writer = Writer.load(self.part("writing"))
            whole_lines = bool(self.manifest.tuned and self.manifest.tuned.whole_lines)
            codec = LearnedCodec(self.reading_rules, writer, self.index.source.words, self._line_test(), whole_lines)
            _teach(codec, self.unmerged)
            return codec
        tokenisers = self._tokeniser(self.src_lang, "source"), self._tokeniser(self.tgt_lang, "target")
        return FixedCodec(*tokenisers, self.part("recaser") if self.has("recaser") else None)

    def _line_test(self) -> Callable[[Sequence[str]], bool]:
        """For lines that are not cut into sentences, since the corpus has them as a whole."""
        if not self.has(MEMORY):
            return self.index.has_sentence
        return partial(is_stored_or_nearly, TrainingPairs(self.index, (), None, self.origins, self.additions))

    @cached_property
    def pair_filter(self) -> "ConservingFilter | None":
        if not self.has("writing"):
            return None
        from moses_ext.tables.conserving import ConservingFilter
        from moses_ext.text.learned.conservation import NumberWords

        return ConservingFilter(NumberWords.load(self.part("writing")), self.index.target.words)

    def _tokeniser(self, language: str, side: str) -> Tokeniser:
        truecaser = None
        if self.has("truecaser") and (self.part("truecaser") / side).exists():
            truecaser = self.part("truecaser") / side
        manifest = self.manifest
        return Tokeniser(language, manifest.tokenized, truecaser, manifest.attached, manifest.moses_tokeniser)

    def read(self, line: str, name: object, number: int, *, whole: bool = False) -> Source:
        """A line of input as the model reads it. A refusal gives the input's `name` and the line's `number`."""
        source = self.codec.read(line, whole=whole)
        check_token_lengths(source.tokens, name, number)
        return source

    def system(self, flags: tuple[str, ...] = (), tuned: bool = True) -> System:
        """The decoder's configuration: with the tuned weights and search settings if there are any, then `flags`."""
        ini = self._ini
        if tuned and self.manifest.tuned:
            ini = ini.with_flags(self.manifest.tuned.flags).with_column_weights(self.manifest.tuned.weights)
        return System(ini.with_flags(flags), self.absolute_folder, self.language_model)

    def system_files(self) -> list[Path]:
        """The tables and language models that its moses.ini names, which for an attached system are the user's."""
        named = [feature.args["path"] for feature in self._ini.features if "path" in feature.args]
        return [file for word in named for file in files_at(located(word, self.absolute_folder))]

    @cached_property
    def _ini(self) -> MosesIni:
        return MosesIni.parse(self.manifest.ini.split("\n"), f"the model {self.folder}")


def _unmerged(folder: Path, manifest: Manifest) -> tuple[Sequence[Addition], int]:
    return read_journal(folder / manifest.journal, manifest.merged_bytes) if manifest.journal else ((), 0)


def _teach(codec: Codec, additions: Sequence[Addition]) -> None:
    for addition in additions:
        codec.learn(addition.source, addition.spellings)


def verify(model: StrPath) -> int:
    """Read every file of the model, and raise a ModelError that names each damaged one.

    Returns how many files were compared with a checksum: 0 for format 1, where only sizes and structure are known.
    """
    manifest, lease = lease_model(Path(model))
    try:
        check_every_byte(Path(model), manifest)
        _unmerged(Path(model), manifest)
    finally:
        lease.release()
    return len(manifest.checksums)
