"""The steps that build, tune and run a system. Each leaves a whole model, which shares its files with earlier ones."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.experiment.folder import Step, Text, input_digest, write_json, write_lines
from moses_ext.ini.flags import parse_flags
from moses_ext.model.editing import editing
from moses_ext.model.opening import Model
from moses_ext.text.languages import language_tag
from moses_ext.training.changes import add_neural, set_context
from moses_ext.training.pipeline import train
from moses_ext.training.settings import TrainingSettings
from moses_ext.training.tuner import tune
from moses_ext.translation.translator import Translator
from moses_ext.util.ownership import WORK
from moses_ext.util.progress import track
from tuning import TuningSettings

MODEL, TUNING_LOG = "model", "log.json"


def _stated(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True, eq=False)
class ModelStep(Step):
    def model(self, root: Path) -> Path:
        return root / self.path / MODEL


@dataclass(frozen=True, eq=False)
class Train(ModelStep):
    """Alignment, index, language model and recaser. `files` and `digests` go by the names of `train`'s arguments."""

    kind = "train"
    languages: tuple[str, str]
    files: Mapping[str, Sequence[Path]]
    digests: Mapping[str, Sequence[str]]
    settings: TrainingSettings

    def recipe(self) -> dict[str, Any]:
        settings = self.settings
        return _stated(
            {
                "languages": list(map(language_tag, self.languages)),
                "files": {role: " ".join(digests) for role, digests in self.digests.items()},
                "tokenized": settings.tokenized,
                "internal_test": settings.internal_test,
                "hold_out": settings.hold_out or None,
                "keep_noise": settings.keep_noise or None,
                "provenance": None if settings.provenance else False,
                "respell": settings.respell or None,
                "back_translate": settings.back_translate or None,
                "aligner": None if "alignment" in self.files else settings.aligner,
                "align_stems": settings.align_stems or None,
                "subwords": settings.subwords or None,
                "lm_order": None if "lm" in self.files else settings.lm_order,
                "extraction": asdict(settings.extraction()),
            }
        )

    def needs(self) -> Sequence[Step]:
        return ()

    def run(self, root: Path, options: DecoderOptions) -> None:
        settings = replace(self.settings, context=(), neural=(), pretrained=None, seed=1, preset="default")
        src_lang, tgt_lang = self.languages
        files: dict[str, Any] = {role: paths[0] if len(paths) == 1 else paths for role, paths in self.files.items()}
        train(
            self.model(root), src_lang=src_lang, tgt_lang=tgt_lang, **files, settings=settings, threads=options.threads
        )
        for role, paths in self.files.items():
            for path, digest in zip(paths, self.digests[role], strict=True):
                if input_digest(path) != digest:
                    raise InputError(f"{path} changed while the experiment ran. Start it again.")
        if settings.internal_test and not (root / self.internal("src").path).exists():
            raise InputError("The corpus is too small to spare an internal test set. Name a test set instead.")

    def internal(self, side: str) -> Text:
        return Text(f"{self.path}/{MODEL}/internal-test.{side}", self)


@dataclass(frozen=True, eq=False)
class Context(ModelStep):
    kind = "context"
    base: Train
    settings: TrainingSettings

    def recipe(self) -> dict[str, Any]:
        names = ("context", "context_features", "plain_context", "seed")
        return {"base": self.base.name, **{name: getattr(self.settings, name) for name in names}}

    def needs(self) -> Sequence[Step]:
        return (self.base,)

    def run(self, root: Path, options: DecoderOptions) -> None:
        set_context(Model(self.base.model(root)).copy_to(self.model(root)), self.settings)


@dataclass(frozen=True, eq=False)
class Neural(ModelStep):
    """One direction, several that share a budget, or a pretrained model.

    It needs no context, so systems that differ only in theirs share it.
    """

    kind = "neural"
    base: Train
    settings: TrainingSettings

    def recipe(self) -> dict[str, Any]:
        if self.settings.pretrained:
            return {"base": self.base.name, "pretrained": self.settings.pretrained}
        first, *others = self.settings.neural_settings()
        stated = {**asdict(first), "device": None, "further_directions": [other.direction for other in others] or None}
        # So that the steps which earlier releases finished keep their names.
        stated |= {"width": 192, "subwords": 10_000, "dropout": 0.15, "examples": None}
        if first.members == 1:
            del stated["members"]
        return {"base": self.base.name, **_stated(stated)}

    def needs(self) -> Sequence[Step]:
        return (self.base,)

    def run(self, root: Path, options: DecoderOptions) -> None:
        add_neural(Model(self.base.model(root)).copy_to(self.model(root)), self.settings, threads=options.threads)


@dataclass(frozen=True, eq=False)
class Tune(ModelStep):
    """`dev` and `held_out` are a source and its references. `flags` start with those of `preset`."""

    kind = "tune"
    base: ModelStep
    neural: Sequence[Neural]
    dev: Sequence[Text]
    held_out: Sequence[Text]
    settings: TuningSettings
    preset: str
    flags: tuple[str, ...]
    decoder: str

    def recipe(self) -> dict[str, Any]:
        settings = asdict(self.settings)
        # So that the steps which earlier releases finished keep their names.
        if self.settings.metric == "bleu":
            del settings["metric"], settings["max_length_ratio"]
        if self.settings.reliability:
            del settings["reliability"]
        if not self.settings.corpus_lists:
            del settings["corpus_lists"]
        return {
            "base": self.base.name,
            "neural": sorted(step.name for step in self.neural),
            "dev": [text.path for text in self.dev],
            "held_out": [text.path for text in self.held_out],
            "settings": _stated(settings),
            "flags": parse_flags(self.flags),
            "decoder": self.decoder,
        }

    def needs(self) -> Sequence[Step]:
        return (self.base, *self.neural)

    def run(self, root: Path, options: DecoderOptions) -> None:
        model = Model(self.base.model(root)).copy_to(self.model(root))
        with editing(model.folder) as draft:
            draft.update(preset=self.preset)
            for other in (Model(step.model(root)) for step in self.neural):
                for role in other.manifest.parts.keys() - model.manifest.parts.keys():
                    draft.share_part(role, other.absolute_folder, other.manifest.part(role))
        dev, held_out = ([root / text.path for text in texts] for texts in (self.dev, self.held_out))
        self._keep_log(root, model.folder / WORK / "tuning" / TUNING_LOG)
        tune(
            model,
            dev[0],
            dev[1:],
            self.settings,
            replace(options, decoder=self.decoder, flags=self.flags),
            preset=self.preset,
            held_out_src=held_out[0] if held_out else None,
            held_out_refs=held_out[1:],
        )
        self._keep_log(root, Model(model).part("tuning") / TUNING_LOG, finished=True)

    def _keep_log(self, root: Path, path: Path, finished: bool = False) -> None:
        """A resumed run reads its lists back in no time, so decoding times are taken from the attempt that decoded."""
        if not path.exists():
            return
        kept, log = root / self.path / TUNING_LOG, json.loads(path.read_bytes())
        earlier = json.loads(kept.read_bytes())["iterations"] if kept.exists() else []
        for new, old in zip(log["iterations"], earlier, strict=False):
            new["decode_seconds"] = max(new["decode_seconds"], old["decode_seconds"])
        if not finished:
            log["iterations"] += earlier[len(log["iterations"]) :]
        write_json(kept, log)


@dataclass(frozen=True, eq=False)
class Translate(Step):
    """`choice` holds the keyword arguments of `Translator`."""

    kind = "translate"
    system: ModelStep
    source: Text
    source_name: str
    choice: Mapping[str, Any]
    flags: tuple[str, ...]
    decoder: str

    def recipe(self) -> dict[str, Any]:
        return {
            "system": self.system.name,
            "source": self.source.path,
            "choice": _stated(self.choice),
            "flags": parse_flags(self.flags),
            "decoder": self.decoder,
        }

    def needs(self) -> Sequence[Step]:
        return (self.system,)

    @property
    def output(self) -> Text:
        return Text(f"{self.path}/output.txt", self)

    def run(self, root: Path, options: DecoderOptions) -> None:
        options = replace(options, decoder=self.decoder, flags=self.flags)
        translator, lines = Translator(self.system.model(root), options, **self.choice), self.source.read(root)
        translations = translator.translate(lines, self.source_name)
        write_lines(root / self.output.path, list(track(translations, "Translating", len(lines))))
