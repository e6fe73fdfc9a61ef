"""A stock Moses as the decoder, on this machine or in Docker: files in, n-best lists out."""

import atexit
import os
import tempfile
import time
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from threading import Lock

from moses_ext.decoders.base import Decoder, DecoderOptions, System
from moses_ext.decoders.moses.installations import find_installation
from moses_ext.decoders.moses.processes import Job, run_jobs
from moses_ext.decoders.moses.staging import INI, INPUT, LANGUAGE_MODEL, Stager
from moses_ext.ini.parsing import Feature, parse_flags
from moses_ext.ini.paths import Links, check_files, files_at
from moses_ext.ini.support import PER_SENTENCE_RULES, TEXT_TABLE
from moses_ext.lm.storage import write_arpa
from moses_ext.model.editing import WORK
from moses_ext.model.manifest import Manifest
from moses_ext.native._core import TextTable
from moses_ext.tables.filtering import FilteredTables
from moses_ext.tables.reading import existing_file
from moses_ext.tables.sentence import SentenceTable
from moses_ext.util.files import naming_full_disk
from moses_ext.util.parallel import thread_count
from moses_ext.util.progress import console, log, step, track
from tuning import NbestList, Search, TuningError, read_nbest

_KEPT_LOGS = 20
_SENTENCE_DONE = ": Translation took "
# These would change what Moses reads or prints. MBR is done here, on its lists.
_OUR_SECTIONS = {
    *("config", "input-file", "threads", "start-translation-id", "show-weights", "n-best-list"),
    *("labeled-n-best-list", "print-id", "report-all-factors-in-n-best", "print-passthrough-in-n-best"),
    *("report-segmentation", "report-segmentation-enriched", "minimum-bayes-risk"),
}


def open_external(system: System, options: DecoderOptions, model_folder: Path) -> Decoder:
    return MosesDecoder(system, options, model_folder)


class MosesDecoder:
    """Each call starts Moses anew, in a temporary folder. Logs and the language model's file stay in the model."""

    def __init__(self, system: System, options: DecoderOptions, model_folder: Path) -> None:
        self._moses, self._options = find_installation(options), options
        check_files(system.ini, system.folder)
        sections = {name: lines for name, lines in system.ini.sections.items() if name not in _OUR_SECTIONS}
        self._system = replace(system, ini=replace(system.ini, sections=sections))
        self._threads = thread_count(options.threads)
        self._stager = Stager(self._system, self._threads)
        self._lm_part = Manifest.read(model_folder).parts.get("lm")
        self._kept = _kept_folder(model_folder)
        self._filtered, self._preparing = lru_cache(1)(self._filter), Lock()

    def decode(self, tables: Iterable[SentenceTable], search: Search, nbest: int) -> Iterator[NbestList]:
        sentences = list(tables)
        if not sentences:
            return iter(())
        with self._preparing:
            filtered, base = self._filtered(tuple(tuple(table.tokens) for table in sentences))
            language_model = self._language_model
        count = self._process_count(len(sentences))
        shares = [sentences[first::count] for first in range(count)]
        with tempfile.TemporaryDirectory(prefix="moses-ext-") as name, naming_full_disk(Path(name)):
            jobs = []
            for number, share in enumerate(shares):
                folder = Path(name) / str(number)
                self._stager.write_sentences(folder, share, search.weights, base)
                threads = min(self._threads, len(share)) if count == 1 and not self._one_thread else 1
                jobs.append(self._job(folder, search, nbest, threads, filtered, language_model))
            self._run(jobs, len(sentences))
            lists = [self._lists(job, len(share), search) for job, share in zip(jobs, shares, strict=True)]
        return (lists[number % count][number // count] for number in range(len(sentences)))

    @cached_property
    def _one_thread(self) -> bool:
        """Moses reads per-sentence grammars on one thread only."""
        return any(feature.kind == PER_SENTENCE_RULES for feature in self._system.ini.features)

    def _process_count(self, sentences: int) -> int:
        if self._options.process_per_sentence:
            return sentences
        return min(self._threads, sentences) if self._one_thread else 1

    def _job(
        self, folder: Path, search: Search, nbest: int, threads: int, filtered: FilteredTables, lm: Path | None
    ) -> Job:
        links = Links(folder)
        ini = self._stager.ini(
            search.weights, lambda path: links.to(filtered.copies.get(path, path)), links.to(lm) if lm else ""
        )
        (folder / INI).write_bytes(ini.text().encode())
        words = ["moses", "-f", INI, "-input-file", INPUT, "-n-best-list", "-", str(nbest), "distinct"]
        return Job("Moses", self._moses.command([*words, "-threads", str(threads)], folder, links.targets), folder)

    def _run(self, jobs: Sequence[Job], sentences: int) -> None:
        shown = "verbose" in parse_flags(self._options.flags)

        def finished(lines: Iterable[str]) -> Iterator[str]:
            for line in lines:
                if shown:
                    console().print(line)
                if _SENTENCE_DONE in line:
                    yield line

        with closing(run_jobs(jobs, self._threads, self._options.timeout, self._log)) as lines:
            deque(track(finished(lines), "Moses", sentences), maxlen=0)

    def _lists(self, job: Job, expected: int, search: Search) -> list[NbestList]:
        try:
            lists = list(read_nbest(job.output)) if job.output.stat().st_size else []
        except TuningError as error:
            reason = str(error).removeprefix(f"{job.output}, ")
            raise job.failure(f"printed n-best lists that cannot be read ({reason})", self._log) from None
        if len(lists) != expected:
            raise job.failure(f"printed translations for {len(lists)} of {expected} sentences.", self._log)
        with job.output.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            if file.read() != b"\n":
                raise job.failure("ended its output in the middle of a line.", self._log)
        renamed, names = self._stager.printed_names(), tuple(search.weights)
        printed = tuple(renamed.get(name, name) for name in names)
        if missing := [name for name in printed if name not in lists[0].names]:
            raise job.failure(f"printed no values for {', '.join(missing)}.", self._log)
        return [NbestList(own.hypotheses, own.columns(printed), own.totals, names) for own in lists]

    @cached_property
    def _log(self) -> Path:
        for old in sorted(self._kept.glob("*.log"))[: 1 - _KEPT_LOGS]:
            with suppress(OSError):
                old.unlink()
        path = self._kept / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}.log"
        log.info("Decoding with %s. Its log is %s.", self._moses.name, path)
        return path

    def _filter(self, sentences: Sequence[Sequence[str]]) -> tuple[FilteredTables, TextTable | None]:
        """Done once for a tuning run, whose sentences stay the same."""
        filtered = FilteredTables(sentences)
        for feature in self._system.ini.features:
            if (path := self._system.path(feature)) and _is_text_table(feature, path):
                filtered.copy_of(path)
        return filtered, self._stager.read_base(filtered)

    @cached_property
    def _language_model(self) -> Path | None:
        """Written once for each Moses: as a KenLM binary, which loads at once, if that Moses can make one."""
        model = self._system.language_model
        if model is None:
            return None
        path = self._kept / f"{self._lm_part}-{sha256(self._moses.identity.encode()).hexdigest()[:8]}"
        if path.is_file():
            return path
        _remove_language_models(self._kept, self._lm_part)
        with step("Writing the language model for Moses"), tempfile.TemporaryDirectory(dir=self._kept) as name:
            written = Path(name) / LANGUAGE_MODEL
            write_arpa(model, written)
            if self._moses.has("build_binary"):
                command = self._moses.command(["build_binary", written.name, "binary"], Path(name), writes=True)
                deque(run_jobs([Job("build_binary", command, Path(name))], 1, self._options.timeout, self._log), 0)
                written = written.with_name("binary")
            written.replace(path)
        return path


def _is_text_table(feature: Feature, path: Path) -> bool:
    """Whether its lines start with plain source words."""
    if feature.kind == "LexicalReordering":
        binarised = any(".minlexr" in file.name or ".binlexr" in file.name for file in files_at(path))
        by_source = {"f", "fe"} & set(feature.args.get("type", "").split("-"))
        return bool(by_source) and not binarised and existing_file(path).is_file()
    return feature.kind == TEXT_TABLE and feature.args.get("input-factor", "0") == "0"


def _kept_folder(model_folder: Path) -> Path:
    """In the model, unless that is read-only."""
    folder = model_folder.absolute() / WORK / "moses"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return folder
    folder = Path(tempfile.mkdtemp(prefix="moses-ext-log-"))
    atexit.register(_remove_language_models, folder)
    return folder


def _remove_language_models(folder: Path, kept: str | None = None) -> None:
    for path in folder.glob("lm-*"):
        if not (kept and path.name.startswith(kept)):
            path.unlink(missing_ok=True)
