"""`tables` and `export`: a model as files that a stock Moses runs alone."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from moses_ext.decoders.base import System
from moses_ext.decoders.moses.staging import GLUE, INI, INPUT, LANGUAGE_MODEL, REORDERING, Stager
from moses_ext.errors import InputError
from moses_ext.exporting.remote import write_on_cluster
from moses_ext.index.lookup import TRANSLATION_SCORES
from moses_ext.ini.initial import TABLE
from moses_ext.ini.parsing import MosesIni
from moses_ext.ini.paths import Links, check_files, moses_can_read
from moses_ext.ini.support import TEXT_TABLE
from moses_ext.lm.storage import write_arpa
from moses_ext.model.manifest import MANIFEST
from moses_ext.model.opening import Model, StrPath
from moses_ext.tables.filtering import FilteredTables
from moses_ext.tables.reading import GLUE_GRAMMAR
from moses_ext.tables.sentence import SentenceTable
from moses_ext.tables.static import write_static_tables
from moses_ext.text.limits import check_token_lengths
from moses_ext.text.testsets import read_sources
from moses_ext.util.files import naming_full_disk, write_text
from moses_ext.util.parallel import blocks, thread_map
from moses_ext.util.progress import log, track

_MARK = "# Written by moses-ext.\n"
_UNFINISHED = ".moses-ext-"
_SENTENCES_PER_BLOCK = 16
_DIRECT_PROBABILITY = 2  # the column of p(e|f)


def write_tables(
    model: StrPath,
    input: StrPath,
    out: StrPath,
    *,
    flags: Sequence[str] = (),
    threads: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write a table for each line of `input`, and return the moses.ini that uses them.

    Moses must be given `out`/input, the tokenised text. `flags` are Moses's own, and go into the moses.ini.
    """
    opened, out = Model(model), Path(out)
    system = opened.system(tuple(flags))
    check_files(system.ini, system.folder)
    sentences = []
    for number, line in enumerate(read_sources(Path(input), opened.src_lang, opened.tgt_lang), 1):
        sentences.append(opened.source_tokeniser.tokenise(line).tokens)
        check_token_lengths(sentences[-1], input, number)
    if (out / INPUT).exists() and (out / INPUT).samefile(input):
        raise InputError(f"{input} would be replaced by its tokens. Name another folder to write.")

    if system.ini.hierarchical:  # Moses reads per-sentence grammars on one thread only
        system = replace(system, ini=system.ini.with_flags(["-threads", "1"]))
    stager = Stager(system, threads)
    tables: Iterator[SentenceTable] = map(SentenceTable, sentences)
    if stager.own:
        parts = blocks(sentences, _SENTENCES_PER_BLOCK)
        tables = chain.from_iterable(thread_map(opened.table_maker.tables, parts, threads))
    with _writing(out) as folder:
        if scheduler and stager.own and sentences:
            write_on_cluster(scheduler, opened, system.ini, sentences, folder)
        else:
            base = stager.read_base(FilteredTables(sentences))
            stager.write_sentences(folder, track(tables, "Writing tables", len(sentences)), {}, base)
        _write_system(system, folder, out)
    log.info("Wrote %d table(s). To translate, run in %s: moses -f %s < %s", len(sentences), out, INI, INPUT)
    return out / INI


def export(model: StrPath, out: StrPath, *, threads: int | None = None) -> Path:
    """Write the model as a static Moses system, without context and network, and return its moses.ini."""
    opened, out = Model(model), Path(out)
    system = opened.system()
    check_files(system.ini, system.folder)
    with _writing(out) as folder:
        if opened.manifest.attached:
            context = Stager(system).own
            _write_system(replace(system, ini=system.ini.without_table(context)) if context else system, folder, out)
        else:
            table = folder / ("rule-table.gz" if system.ini.hierarchical else "phrase-table.gz")
            write_static_tables(opened.index, table, folder / f"{REORDERING}.gz", threads)
            if system.ini.hierarchical:
                (folder / GLUE).write_text(GLUE_GRAMMAR)
            _write_system(replace(system, ini=_static_ini(opened, system.ini, table.name)), folder, out)
    if opened.manifest.context and opened.manifest.tuned:
        log.info("The weights were tuned with source context. `moses-ext tune` on this moses.ini sets them anew.")
    log.info("Wrote %s.", out / INI)
    return out / INI


def write_ini(system: System, out: Path) -> None:
    """For a system whose files are all the user's."""
    _write_system(system, out, out)


def _static_ini(model: Model, ini: MosesIni, table_name: str) -> MosesIni:
    """With all sentences equally like the input, the weighted score is p(e|f), which therefore inherits its weight."""
    features = [feature for _ in model.manifest.context for feature in model.manifest.context_features]
    weights = list(ini.weights[TABLE])
    context = [weights.pop(TRANSLATION_SCORES) for _ in features]
    weights[_DIRECT_PROBABILITY] += sum(w for w, name in zip(context, features, strict=True) if name == "weighted")
    table = ini.feature(TABLE).with_args({"num-features": len(weights), "path": table_name})
    ini = ini.with_features(replace(table, kind=TEXT_TABLE))
    if not ini.hierarchical:
        ini = ini.with_features(ini.feature("LexicalReordering0").with_args({"path": f"{REORDERING}.gz"}))
    return replace(ini, weights={**ini.weights, TABLE: weights})


def _write_system(system: System, folder: Path, out: Path) -> None:
    """Write the moses.ini and the language model into `folder`, whose content will lie in `out`.

    Paths are absolute where Moses can read that, and otherwise start at `out`.
    """
    prefix = f"{out.resolve()}/" if moses_can_read(out.resolve()) else ""
    links = Links(folder)

    def name_of(path: Path) -> str:
        if not path.is_relative_to(system.folder):
            return str(path) if moses_can_read(path) else prefix + links.to(path)
        # A part of the model, or a table that has just been written.
        if not (folder / path.name).exists():
            shutil.copyfile(path, folder / path.name)
        return prefix + path.name

    if system.language_model:
        write_arpa(system.language_model, folder / LANGUAGE_MODEL)
    ini = Stager(system).ini({}, name_of, prefix + LANGUAGE_MODEL, prefix)
    write_text(folder / INI, _MARK + ini.text())
    if not prefix and any(not word.startswith("/") for f in ini.features if (word := f.args.get("path"))):
        log.info("Moses cannot read the path of %s, so start it from inside that folder.", out)


@contextmanager
def _writing(out: Path) -> Iterator[Path]:
    """Yield a folder whose content moves to `out` once it is whole. Other files that the user put there stay."""
    if out.exists() and not (out.is_dir() and _is_ours(out)):
        raise InputError(f"{out} exists, and was not written by `tables` or `export`. Name a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=_UNFINISHED, dir=out) as name, naming_full_disk(out):
        (new := Path(name) / "new").mkdir()
        yield new
        # Killed from here on, the folder has a moses.ini that Moses refuses, and never a mixture that it runs.
        write_text(out / INI, _MARK)
        for entry in sorted(new.iterdir(), key=lambda entry: entry.name == INI):
            if (old := out / entry.name).is_dir():
                old.rename(Path(name) / entry.name)
            entry.replace(old)


def _is_ours(out: Path) -> bool:
    if (out / MANIFEST).exists():
        return False
    if (out / INI).is_file():
        return (out / INI).read_bytes().startswith(_MARK.encode())
    return all(entry.name.startswith(_UNFINISHED) for entry in out.iterdir())
