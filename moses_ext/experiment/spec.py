"""The keys of an experiment file, and their types."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
    model_validator,
)
from pydantic_core import PydanticCustomError

from moses_ext.decoders.base import DECODERS, DecoderOptions
from moses_ext.decoders.embedded import MAX_NBEST
from moses_ext.errors import InputError
from moses_ext.evaluation import DEFAULT_METRICS, MAX_SAMPLES, METRICS, TOKENISERS
from moses_ext.experiment.source import Source, Typed, hint
from moses_ext.text.languages import normalise_language
from moses_ext.training.presets import preset_name
from moses_ext.training.settings import TrainingSettings
from tuning import TuningSettings

FILE_VERSION = 1


def _path(value: Any, info: ValidationInfo) -> Path:
    if not isinstance(value, str):
        raise ValueError("this must be a file's name, in quotes.")
    start = Path() if isinstance(value, Typed) else Path(str(info.context))
    return start / os.path.expanduser(value)  # noqa: PTH111


def _file_or_folder(value: Any, info: ValidationInfo) -> Path:
    path = _path(value, info)
    return path if path.is_dir() else _file(value, info)


def _file(value: Any, info: ValidationInfo) -> Path:
    path = _path(value, info)
    if not path.is_file():
        raise ValueError(f"{path} is not a file." if path.exists() else f"there is no file {path}.")
    return path


def _one_or_more(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else _one_or_more(value)


def _distinct(values: list[Any]) -> list[Any]:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise ValueError(f"{repeated[0]} is listed twice.")
    return values


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else list(map(str, _one_or_more(value)))


def _checked_by(check: Any) -> AfterValidator:
    def validate(value: Any) -> Any:
        try:
            check(value)
        except InputError as error:
            raise ValueError(str(error)) from None
        return value

    return AfterValidator(validate)


def _one_of(choices: Sequence[str]) -> AfterValidator:
    def validate(value: str) -> str:
        if (name := value.strip().lower()) not in choices:
            raise ValueError(f"{value!r} is unknown. Choose from {', '.join(choices)}.")
        return name

    return AfterValidator(validate)


File = Annotated[Path, BeforeValidator(_file)]
Files = Annotated[list[File], BeforeValidator(_one_or_more), Field(min_length=1)]
FilesOrFolders = Annotated[
    list[Annotated[Path, BeforeValidator(_file_or_folder)]], BeforeValidator(_one_or_more), Field(min_length=1)
]
Names = Annotated[list[str], BeforeValidator(_one_or_more), AfterValidator(_distinct), Field(min_length=1)]
Flags = Annotated[list[str], BeforeValidator(_words), _checked_by(lambda flags: DecoderOptions(flags=tuple(flags)))]
Language = Annotated[str, _checked_by(normalise_language)]
Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**31)]],
    BeforeValidator(_commas),
    AfterValidator(_distinct),
    Field(min_length=1),
]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        for name in values:
            if name not in cls.model_fields:
                raise PydanticCustomError("unknown_key", "", {"key": name, "choices": list(cls.model_fields)})
        return values


def _changes_to(settings: type, *left_out: str) -> Any:
    """A table with any of the fields of a settings class."""
    fields: dict[str, Any] = {
        name: (Annotated[list[str], BeforeValidator(_commas)] if kind == Sequence[str] else kind, None)
        for name, kind in get_type_hints(settings).items()
        if name not in left_out
    }
    return create_model(settings.__name__, __base__=_Table, **fields)


# What is left out belongs to the corpus, or to the list of seeds.
_Training = _changes_to(TrainingSettings, "preset", "tokenized", "internal_test")
_Tuning = _changes_to(TuningSettings, "seed")


class TrainSpec(_Table):
    src: Files = []
    tgt: Files = []
    corpus: FilesOrFolders = []
    alignment: Files = []

    @model_validator(mode="after")
    def _whole(self) -> "TrainSpec":
        if len(self.src) != len(self.tgt) or not (self.src or self.corpus):
            raise ValueError("give either src and tgt, as many of one as of the other, or corpus, or both.")
        return self


class SetSpec(_Table):
    src: File
    ref: Files
    domains: File | None = None
    limit: int | None = Field(default=None, ge=1)


class CorpusSpec(_Table):
    src_lang: Language
    tgt_lang: Language
    tokenized: bool = False
    train: TrainSpec | None = None
    mono: Files = []
    lm: File | None = None
    internal_test: int = Field(default=0, ge=0)
    dev: SetSpec | None = None
    held_out: SetSpec | None = None
    tests: dict[str, SetSpec] = {}

    @model_validator(mode="after")
    def _whole(self) -> "CorpusSpec":
        if self.mono and (self.lm or not self.dev):
            raise ValueError("mono needs dev, on which its weight is set, and does not go with lm.")
        if not (self.tests or self.internal_test):
            raise ValueError("there is nothing to test on. Add a set under tests, or internal_test.")
        return self


class TranslationSpec(_Table):
    flags: Flags = []
    nbest: int | None = Field(default=None, ge=1, le=MAX_NBEST)
    mbr: bool | None = None
    rerank: bool = True


class Recipe(_Table):
    preset: Annotated[str, _checked_by(preset_name)] = "default"
    training: _Training = _Training()  # type: ignore[valid-type]
    tuning: _Tuning = _Tuning()  # type: ignore[valid-type]
    translation: TranslationSpec = TranslationSpec()
    flags: Flags = []
    tune: bool = True
    dev_share: float = Field(default=1.0, gt=0, le=1)
    decoder: Annotated[str, _one_of(DECODERS)] | None = None


class SystemSpec(Recipe):
    seeds: Seeds | None = None
    corpora: Names | None = None
    outputs: Annotated[dict[str, Files], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _made_or_given(self) -> "SystemSpec":
        if self.outputs and (others := sorted(self.model_fields_set - {"outputs", "corpora"})):
            raise ValueError(f"a system with ready-made outputs is not built here, so it takes no {others[0]}.")
        return self


class ComparisonSpec(_Table):
    title: str
    systems: Names


class ReportSpec(_Table):
    metrics: Annotated[
        list[Annotated[str, _one_of(tuple(METRICS))]],
        BeforeValidator(_commas),
        AfterValidator(_distinct),
        Field(min_length=1),
    ] = list(DEFAULT_METRICS)
    tokenize: Annotated[str, _one_of(TOKENISERS)] | None = None
    lowercase: bool = False
    samples: int = Field(default=2000, ge=1, le=MAX_SAMPLES)
    dev: bool = True
    sentences: int = Field(default=5, ge=0, le=1000)
    comparisons: list[ComparisonSpec] = []


class ExperimentSpec(_Table):
    format_version: Literal[1] = 1
    title: str | None = None
    seeds: Seeds = [1]
    corpora: dict[str, CorpusSpec] = Field(min_length=1)
    defaults: Recipe = Recipe()
    systems: dict[str, SystemSpec] = Field(min_length=1)
    report: ReportSpec = ReportSpec()


def read_spec(source: Source) -> ExperimentSpec:
    """Raises one error that lists every fault of type or spelling, and every missing file."""
    version = source.values.get("format_version")
    if isinstance(version, int) and version > FILE_VERSION:
        raise source.error(("format_version",), f"this release reads up to {FILE_VERSION}. Upgrade moses-ext.")
    try:
        return ExperimentSpec.model_validate(source.values, context=source.path.parent)
    except ValidationError as error:
        raise InputError("\n".join(str(_explained(source, fault)) for fault in error.errors())) from None


def _explained(source: Source, fault: Any) -> InputError:
    key, context = fault["loc"], fault.get("ctx", {})
    if key[-1:] == (0,) and not source.has(key):
        key = key[:-1]  # one value stands for a list of one
    match fault["type"]:
        case "unknown_key":
            choices = list(context["choices"])
            if not key:
                choices += sorted(source.variable_names)
            return source.error((*key, context["key"]), f"there is no such key. {hint(context['key'], choices)}")
        case "missing":
            return source.error(key, "this key is missing.")
        case "value_error":
            return source.error(key, context["error"])
        case "model_type" | "dict_type":
            return source.error(key, f"this must be a table, not {fault['input']!r}.")
        case "too_short":
            return source.error(key, "this is empty. Give at least one.")
    return source.error(key, f"{fault['msg'].replace('Input should', 'this must', 1)}, not {fault['input']!r}.")
