"""A stock Moses as the decoder, on this machine or in Docker: files in, n-best lists out."""

import atexit
import tempfile
import time
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from threading import Lock

from moses_ext.decoders.base import DecoderOptions, DerivedList, System
from moses_ext.decoders.constraints import obeying_constraints
from moses_ext.decoders.moses.derivations import ChartList, DerivationSearcher, PhraseList
from moses_ext.decoders.moses.installations import find_installation
from moses_ext.decoders.moses.lists import list_flags, read_lists
from moses_ext.decoders.moses.processes import Job, run_jobs
from moses_ext.decoders.moses.staging import INI, INPUT, LANGUAGE_MODEL, Stager
from moses_ext.decoders.reserved import without_reserved
from moses_ext.ini.features import Feature
from moses_ext.ini.flags import parse_flags
from moses_ext.ini.paths import Links, check_files, files_at
from moses_ext.ini.support import PER_SENTENCE_RULES, TEXT_TABLE
from moses_ext.lm.storage import write_arpa
from moses_ext.native._core import LanguageModel, TextTable
from moses_ext.tables.filtering import FilteredTables
from moses_ext.tables.reading import existing_file
from moses_ext.tables.sentence import SentenceTable
from moses_ext.util.checksums import file_checksum
from moses_ext.util.files import naming_full_disk
from moses_ext.util.parallel import thread_count
from moses_ext.util.progress import console, log, step, track
from tuning import Search

Sentences = Sequence[Sequence[str]]

_KEPT_LOGS = 20
_SENTENCE_DONE = ": Translation took "
# MBR is done here, on Moses's lists.
_OUR_SECTIONS = ("threads", "minimum-bayes-risk")


class MosesDecoder:
    """Each call starts Moses anew, in a temporary folder. Logs and the language model's file stay in `work`.

    `lm_part` names the part that the system's language model came from. Its file is removed with that part.
    """

    def __init__(self, system: System, options: DecoderOptions, work: Path, lm_part: str | None) -> None:
        self._moses, self._options = find_installation(options), options
        check_files(system.ini, system.folder)
        ini = without_reserved(system.ini)
        sections = {name: lines for name, lines in ini.sections.items() if name not in _OUR_SECTIONS}
        self._system = replace(system, ini=replace(ini, sections=sections))
        self._threads = thread_count(options.threads)
        self._stager = Stager(self._system, self._threads)
        self._lm_part, self._kept = lm_part, _writable(work)
        self._last_filtered: tuple[Sentences, FilteredTables, TextTable | None] | None = None
        self._preparing = Lock()

    def derive(self, tables: Iterable[SentenceTable], search: Search, nbest: int) -> Iterator[DerivedList]:
        sentences = list(tables)
        if not sentences:
            return iter(())
        with self._preparing:
            filtered, base = self._filtered([tuple(table.tokens) for table in sentences])
            language_model = self._language_model
        count = self._process_count(len(sentences))
        shares = [sentences[first::count] for first in range(count)]
        threads = min(self._threads, len(sentences)) if count == 1 and not self._one_thread else 1
        with tempfile.TemporaryDirectory(prefix="moses-ext-") as name, naming_full_disk(Path(name)):
            jobs = []
            for number, share in enumerate(shares):
                folder = Path(name) / str(number)
                self._stager.write_sentences(folder, share, search.weights, base)
                jobs.append(self._job(folder, share, search, nbest, threads, filtered, language_model))
            self._run(jobs, len(sentences))
            lists = [self._lists(job, share, search) for job, share in zip(jobs, shares, strict=True)]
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
        self,
        folder: Path,
        tables: Sequence[SentenceTable],
        search: Search,
        nbest: int,
        threads: int,
        filtered: FilteredTables,
        lm: Path | None,
    ) -> Job:
        links = Links(folder)
        ini = self._stager.ini(
            search.weights, lambda path: links.to(filtered.copies.get(path, path)), links.to(lm) if lm else ""
        )
        if any(table.constraints for table in tables):
            ini = obeying_constraints(ini)
        (folder / INI).write_bytes(ini.text().encode())
        words = ["moses", "-f", INI, "-input-file", INPUT, "-threads", str(threads), *list_flags(ini, nbest)]
        return Job("Moses", self._moses.command(words, folder, links.targets, writes=ini.uses_chart), folder)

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

    def _lists(self, job: Job, tables: Sequence[SentenceTable], search: Search) -> list[DerivedList]:
        system, stager = self._system, self._stager
        printed = read_lists(job, system.ini, len(tables), tuple(search.weights), stager.printed_names(), self._log)
        lists = zip(printed, tables, strict=True)
        own_table = stager.sentence_table is not None and stager.base is None
        if not system.ini.uses_chart:
            return [PhraseList(nbest, table, fields, own_table) for (nbest, fields), table in lists]
        searcher = DerivationSearcher(system, stager, search) if own_table and system.language_model else None
        return [ChartList(nbest, table, fields, searcher) for (nbest, fields), table in lists]

    @cached_property
    def _log(self) -> Path:
        for old in sorted(self._kept.glob("*.log"))[: 1 - _KEPT_LOGS]:
            with suppress(OSError):
                old.unlink()
        path = self._kept / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}.log"
        log.info("Decoding with %s. Its log is %s.", self._moses.name, path)
        return path

    def _filtered(self, sentences: Sentences) -> tuple[FilteredTables, TextTable | None]:
        """The user's text tables, cut down to the sentences. Done once for a tuning run, whose sentences stay."""
        if self._last_filtered is None or self._last_filtered[0] != sentences:
            filtered = FilteredTables(sentences)
            for feature in self._system.ini.features:
                path = self._system.path(feature)
                if path and _is_text_table(feature, path):
                    filtered.copy_of(path)
            self._last_filtered = sentences, filtered, self._stager.read_base(filtered)
        return self._last_filtered[1:]

    @cached_property
    def _language_model(self) -> Path | None:
        """Written once for each Moses, under a name that ends in its checksum, and again if it is damaged."""
        model = self._system.language_model
        if model is None:
            return None
        stem = f"{self._lm_part}-{sha256(self._moses.identity.encode()).hexdigest()[:8]}"
        for path in self._kept.glob(f"{stem}-*"):
            if path.name == f"{stem}-{file_checksum(path)}":
                return path
        with step("Writing the language model for Moses"), tempfile.TemporaryDirectory(dir=self._kept) as name:
            written = self._write_language_model(model, Path(name))
            return written.replace(self._kept / f"{stem}-{file_checksum(written)}")

    def _write_language_model(self, model: LanguageModel, folder: Path) -> Path:
        """As a KenLM binary, which loads at once, if this Moses can make one."""
        write_arpa(model, folder / LANGUAGE_MODEL)
        if not self._moses.has("build_binary"):
            return folder / LANGUAGE_MODEL
        command = self._moses.command(["build_binary", LANGUAGE_MODEL, "binary"], folder, writes=True)
        deque(run_jobs([Job("build_binary", command, folder)], 1, self._options.timeout, self._log), maxlen=0)
        return folder / "binary"


def _is_text_table(feature: Feature, path: Path) -> bool:
    """Whether its lines start with plain source words."""
    if feature.kind == "LexicalReordering":
        binarised = any(".minlexr" in file.name or ".binlexr" in file.name for file in files_at(path))
        by_source = {"f", "fe"} & set(feature.args.get("type", "").split("-"))
        return bool(by_source) and not binarised and existing_file(path).is_file()
    return feature.kind == TEXT_TABLE and feature.args.get("input-factor", "0") == "0"


def _writable(folder: Path) -> Path:
    """`folder`, or for a read-only model a temporary one, in which only the logs outlast the process."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return folder
    folder = Path(tempfile.mkdtemp(prefix="moses-ext-log-"))
    atexit.register(_remove_language_models, folder)
    return folder


def _remove_language_models(folder: Path) -> None:
    for path in folder.glob("*lm-*"):
        path.unlink(missing_ok=True)
