"""The sentences that a model is tuned on, read from the user's files and tokenised as the model does it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.ini.xml_input import XmlInput
from moses_ext.model.editing import HELD_OUT_DEV, INTERNAL_TEST_FILES
from moses_ext.model.opening import Model
from moses_ext.native._core import MAX_INPUT_LENGTH
from moses_ext.text.constraints import Sentence, tokens_of
from moses_ext.text.testsets import read_source_and_references, target_code
from moses_ext.translation.marked import read_line, text_of, whole_sentence
from moses_ext.util.files import StrPath
from moses_ext.util.progress import log


@dataclass(frozen=True)
class DevSet:
    lines: list[str]
    sentences: list[Sentence]
    references: list[list[str]]
    """For each sentence, its references as tokens joined by spaces."""
    written: list[tuple[str, list[str]]]
    """For each sentence, its text without markup, and its references as the user wrote them."""
    held_out: int = 0
    """The last so many sentences only choose settings."""

    def first_references(self) -> list[list[str]]:
        """As tokens."""
        return [texts[0].split() for texts in self.references]

    def tokenised_by(self, model: Model) -> "DevSet":
        """For a model that cuts the source as before, but perhaps not the target."""
        return replace(self, references=_reference_tokens(model, self.written))


@dataclass(frozen=True)
class DevFiles:
    """Without `src` and `refs`, the pairs that the model held out of its corpus."""

    src: StrPath | None = None
    refs: StrPath | Sequence[StrPath] = ()
    held_out_src: StrPath | None = None
    held_out_refs: StrPath | Sequence[StrPath] = ()
    tgt_lang: str | None = None

    def read(self, model: Model, xml: XmlInput) -> DevSet:
        """Lines without a word are left out."""
        if bool(self.held_out_src) != bool(self.held_out_refs):
            raise InputError("A held-out set needs both its source and its references.")
        dev = _read_set(model, xml, *self._source_and_references(model), self.tgt_lang)
        if not self.held_out_src:
            return dev
        second = _read_set(model, xml, self.held_out_src, self.held_out_refs, self.tgt_lang)
        lines, sentences = dev.lines + second.lines, dev.sentences + second.sentences
        references, written = dev.references + second.references, dev.written + second.written
        return DevSet(lines, sentences, references, written, len(second.sentences))

    def _source_and_references(self, model: Model) -> tuple[StrPath, StrPath | Sequence[StrPath]]:
        if self.src:
            return self.src, self.refs
        if self.refs:
            raise InputError("The dev set has references but no source. Name it with --src.")
        if model.manifest.attached:
            raise InputError("Tuning needs a dev set. Name it with --src and --ref.")
        if not model.has(HELD_OUT_DEV):
            raise InputError(
                f"Tuning needs a dev set, and {model.folder} has none of its own. Name one with --src and --ref, "
                "or train again with --hold-out N, which keeps N pairs of the corpus for tuning."
            )
        log.info("Tuning on the pairs that were held out of the corpus.")
        source, reference = (model.part(HELD_OUT_DEV) / name for name in INTERNAL_TEST_FILES)
        return source, reference


def _read_set(
    model: Model, xml: XmlInput, src: StrPath, refs: StrPath | Sequence[StrPath], tgt_lang: str | None
) -> DevSet:
    paths = [Path(refs)] if isinstance(refs, str | PathLike) else [Path(ref) for ref in refs]
    if not paths:
        raise InputError("Tuning needs at least one reference. Name it with --ref.")
    target = target_code(model.manifest.languages[1], tgt_lang)
    parallel = read_source_and_references(Path(src), paths, model.src_lang, target)
    (lines,), streams = parallel.texts, parallel.references
    kept_lines, sentences, written = [], [], []
    for number, (line, *translations) in enumerate(zip(lines, *streams, strict=True), 1):
        source = read_line(model, xml, line, src, number, whole=True)
        tokens, plain = source.tokens, text_of(model, xml, line, src, number)
        if len(tokens) > MAX_INPUT_LENGTH:
            if parallel.by_document:
                log.warning("Segment %d of %s has over %d words, and is left out.", number, src, MAX_INPUT_LENGTH)
                continue
            raise InputError(
                f"{src}, line {number}: {len(tokens)} words, and the limit is {MAX_INPUT_LENGTH}. Split it."
            )
        if tokens:
            kept_lines.append(line)
            sentences.append(whole_sentence(source))
            written.append((plain, translations))
    if not sentences:
        raise InputError(f"{src} has no text.")
    if model.manifest.context and (count := sum(model.index.has_sentence(tokens_of(one)) for one in sentences)):
        log.warning(
            "%d sentence(s) of %s occur in the training data. A cosine of 1 flatters the context feature there.",
            count,
            src,
        )
    return DevSet(kept_lines, sentences, _reference_tokens(model, written), written)


def _reference_tokens(model: Model, written: Sequence[tuple[str, Sequence[str]]]) -> list[list[str]]:
    return [[" ".join(model.codec.reference_tokens(text, plain)) for text in texts] for plain, texts in written]
