"""Reads and checks what an experiment's corpora name."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from moses_ext.errors import InputError
from moses_ext.experiment.folder import Text, Texts, input_digest
from moses_ext.experiment.source import Key, Source
from moses_ext.experiment.spec import CorpusSpec, SetSpec
from moses_ext.native._core import MAX_INPUT_LENGTH
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.text.limits import check_token_lengths
from moses_ext.text.reading import check_counts, line_up, read_lines
from moses_ext.text.testsets import read_outputs_and_references, read_source_and_references
from moses_ext.training.corpus_files import CorpusFiles
from sentctx import ContextError
from tuning import TuningError

DEV, HELD_OUT, INTERNAL = "dev", "held_out", "internal"
MAX_DOMAINS = 100


@contextmanager
def blaming(source: Source, *key: str | int) -> Iterator[None]:
    """Put the file, line and key before an error of the block."""
    try:
        yield
    except (InputError, ContextError, TuningError) as error:
        raise source.error(key, error) from None


@dataclass(frozen=True)
class SentenceSet:
    """`lines` are the source's, and `rows` those among them that the limit keeps."""

    spec: SetSpec
    key: Key
    lines: Sequence[str]
    rows: Sequence[int]
    source: Text
    references: Sequence[Text]
    domains: Text | None


class Corpus:
    """One corpus of the file, with its sets read into `texts`. It is `alone` if the file has no other."""

    def __init__(self, name: str, spec: CorpusSpec, source: Source, texts: Texts, alone: bool) -> None:
        self.name, self.spec, self._source, self._texts = name, spec, source, texts
        self.prefix = "" if alone else f"{name}: "
        """For the labels of its steps."""
        self.languages = spec.src_lang, spec.tgt_lang
        if taken := sorted(spec.tests.keys() & {DEV, HELD_OUT, INTERNAL}):
            raise source.error(("corpora", name, "tests", taken[0]), "this name is taken. Choose another.")
        named: dict[tuple[str, ...], SetSpec | None] = {(DEV,): spec.dev, (HELD_OUT,): spec.held_out}
        named |= {("tests", test): set_spec for test, set_spec in spec.tests.items()}
        self.sets = {
            key[-1]: self._read_set(("corpora", name, *key), set_spec) for key, set_spec in named.items() if set_spec
        }
        self.test_names = list(spec.tests)
        if spec.internal_test:
            self.test_names.append(INTERNAL)

    @cached_property
    def training_files(self) -> dict[str, list[Path]]:
        """By the names of `train`'s arguments, as the experiment file gives them."""
        spec = self.spec
        # The whole first reference weighs the language models, so that another limit on dev trains nothing anew.
        weighing = spec.dev.ref[:1] if spec.mono and spec.dev else []
        files = {**dict(spec.train or {}), "mono": spec.mono, "lm": [spec.lm] if spec.lm else [], "dev": weighing}
        return {role: paths for role, paths in files.items() if paths}

    @cached_property
    def digests(self) -> dict[str, list[str]]:
        """Of each of `training_files`."""
        return {role: list(map(input_digest, paths)) for role, paths in self.training_files.items()}

    def _read_set(self, key: Key, spec: SetSpec) -> SentenceSet:
        with blaming(self._source, *key):
            parallel = read_source_and_references(spec.src, spec.ref, *self.languages)
            (lines,), references = parallel.texts, parallel.references
            if not any(map(str.strip, lines)):
                raise InputError(f"{spec.src} has no text.")
            labels = [label.strip() for label in read_lines(spec.domains)] if spec.domains else []
            if spec.domains:
                line_up([(spec.src, lines), (spec.domains, labels), *((spec.ref[0], text) for text in references)])
            if len(set(labels)) > MAX_DOMAINS:
                raise InputError(f"{spec.domains} has {len(set(labels)):,} labels, and the limit is {MAX_DOMAINS}.")
        # Evenly spread, since sets are often sorted by document or domain.
        kept = min(spec.limit or len(lines), len(lines))
        rows = [number * len(lines) // kept for number in range(kept)]
        source = self._add(lines, rows)
        reference_texts = [self._add(reference, rows) for reference in references]
        domains = self._add(labels, rows) if labels else None
        return SentenceSet(spec, key, lines, rows, source, reference_texts, domains)

    def _add(self, lines: Sequence[str], rows: Sequence[int]) -> Text:
        return self._texts.add([lines[row] for row in rows])

    def tuning_texts(self, set_name: str, share: float = 1.0, seed: int = 0) -> list[Text]:
        """The source and then the references, of a random share of the set's lines; nothing if there is no such set."""
        if set_name not in self.sets:
            return []
        sentence_set = self.sets[set_name]
        count = len(sentence_set.rows)
        rows = sorted(np.random.default_rng(seed).permutation(count)[: math.ceil(share * count)].tolist())
        return [self._add(self._texts.lines(text), rows) for text in (sentence_set.source, *sentence_set.references)]

    def read_output(self, path: Path, set_name: str) -> Text:
        """A ready-made translation of a set, cut to the rows that the set keeps."""
        sentence_set = self.sets[set_name]
        (lines,) = read_outputs_and_references([path], sentence_set.spec.ref, *self.languages).texts
        if len(lines) < len(sentence_set.lines) or any(map(str.strip, lines[len(sentence_set.lines) :])):
            check_counts({str(path): len(lines), str(sentence_set.spec.src): len(sentence_set.lines)})
        return self._add(lines, sentence_set.rows)

    def check_training_text(self) -> None:
        with blaming(self._source, "corpora", self.name, "train"):
            CorpusFiles.of(**dict(self.spec.train or {})).read(*self.languages)

    def check_sources(self) -> None:
        """What tuning or translating would refuse, hours later and under the name of a copy."""
        tokeniser = Tokeniser(self.spec.src_lang, self.spec.tokenized)
        for name, sentence_set in self.sets.items():
            with blaming(self._source, *sentence_set.key):
                for row in sentence_set.rows:
                    tokens = tokeniser.tokenise(sentence_set.lines[row]).tokens
                    check_token_lengths(tokens, sentence_set.spec.src, row + 1)
                    if name in (DEV, HELD_OUT) and len(tokens) > MAX_INPUT_LENGTH:
                        raise InputError(
                            f"{sentence_set.spec.src}, line {row + 1}: {len(tokens)} words, and the limit for "
                            f"tuning is {MAX_INPUT_LENGTH}. Split it."
                        )
