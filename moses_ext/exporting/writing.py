"""`tables` and `export`: a model as files that a stock Moses runs alone."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from moses_ext.decoders.base import System
from moses_ext.decoders.constraints import obeying_constraints
from moses_ext.decoders.moses.staging import GLUE, INI, INPUT, LANGUAGE_MODEL, REORDERING, Stager
from moses_ext.errors import InputError
from moses_ext.exporting.remote import write_on_cluster
from moses_ext.ini.flags import check_flags
from moses_ext.ini.initial import CONTEXT_TABLE, REORDERING_MODEL, TABLE
from moses_ext.ini.parsing import MosesIni
from moses_ext.ini.paths import Links, check_files, moses_can_read
from moses_ext.ini.support import TEXT_TABLE
from moses_ext.ini.xml_input import XmlInput
from moses_ext.lm.storage import write_arpa
from moses_ext.model.opening import Model
from moses_ext.tables.filtering import FilteredTables
from moses_ext.tables.reading import GLUE_GRAMMAR
from moses_ext.tables.sentence import SentenceTable
from moses_ext.tables.static import write_phrase_tables, write_rule_table
from moses_ext.text.constraints import tokens_of
from moses_ext.text.testsets import read_sources
from moses_ext.translation.engine import can_guess, table_maker_of
from moses_ext.translation.marked import standalone_sentence
from moses_ext.util.files import StrPath, naming_full_disk, write_text
from moses_ext.util.ownership import MANIFEST, belongs_to_model
from moses_ext.util.parallel import blocks, thread_map
from moses_ext.util.progress import log, track

_MARK = "# Written by moses-ext.\n"
_UNFINISHED = ".moses-ext-"
_SENTENCES_PER_BLOCK = 16


def write_tables(
    model: StrPath,
    input: StrPath,
    out: StrPath,
    *,
    flags: Sequence[str] = (),
    guess_unknown: bool = True,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write a table for each line of `input`, and return the moses.ini that uses them.

    Moses must be given `out`/input, the tokenised text. `flags` are Moses's own, and go into the moses.ini.
    Guesses for unknown words stand in the input as Moses's XML markup.
    """
    check_flags(flags)
    opened, out = Model(model), Path(out)
    system = opened.system(tuple(flags))
    check_files(system.ini, system.folder)
    lines = read_sources(Path(input), *opened.manifest.languages)
    xml = XmlInput.of(system.ini)
    sentences = [standalone_sentence(opened, xml, line, input, number) for number, line in enumerate(lines, 1)]
    if (out / INPUT).exists() and (out / INPUT).samefile(input):
        raise InputError(f"{input} would be replaced by its tokens. Name another folder to write.")

    if system.ini.hierarchical:  # Moses reads per-sentence grammars on one thread only
        system = replace(system, ini=system.ini.with_flags(["-threads", "1"]))
    guessing = guess_unknown and can_guess(opened, system.ini)
    if xml.is_read or guessing:
        system = replace(system, ini=obeying_constraints(system.ini))
    stager = Stager(system, threads)
    tables: Iterator[SentenceTable] = map(SentenceTable.without_pairs, sentences)
    if stager.sentence_table:
        parts = blocks(sentences, _SENTENCES_PER_BLOCK)
        tables = chain.from_iterable(thread_map(table_maker_of(opened, guessing).tables, parts, threads))
    with _writing(out) as folder:
        if scheduler and stager.sentence_table and sentences:
            write_on_cluster(scheduler, opened, system.ini, guessing, sentences, folder)
        else:
            base = stager.read_base(FilteredTables(list(map(tokens_of, sentences))))
            stager.write_sentences(folder, track(tables, "Writing tables", len(sentences)), {}, base)
        _write_system(system, folder, out)
    log.info("Wrote %d table(s). To translate, run in %s: moses -f %s < %s", len(sentences), out, INI, INPUT)
    return out / INI


def export_merged(opened: Model, out: Path, threads: int | None) -> Path:
    """`export`, for a model whose pairs are all in its large index."""
    system = opened.system()
    check_files(system.ini, system.folder)
    with _writing(out) as folder:
        ini = system.ini
        if not opened.manifest.attached:
            ini = _write_static_tables(opened, ini, folder, threads)
        elif opened.columns.context:
            ini = ini.without_table(ini.feature(CONTEXT_TABLE))
        _write_system(replace(system, ini=ini), folder, out)
    if opened.manifest.context and opened.manifest.tuned:
        log.info("The weights were tuned with source context. `moses-ext tune` on this moses.ini sets them anew.")
    log.info("Wrote %s.", out / INI)
    return out / INI


def write_ini(system: System, out: Path) -> None:
    """For a system whose files are all the user's."""
    _write_system(system, out, out)


def _write_static_tables(model: Model, ini: MosesIni, folder: Path, threads: int | None) -> MosesIni:
    """Returns `ini` with the written tables in the place of the per-sentence ones."""
    if ini.hierarchical:
        table_file = "rule-table.gz"
        write_rule_table(model.index, model.pair_filter, folder / table_file, threads, model.provenance)
        (folder / GLUE).write_text(GLUE_GRAMMAR)
    else:
        table_file, reordering_file = "phrase-table.gz", f"{REORDERING}.gz"
        files = folder / table_file, folder / reordering_file
        write_phrase_tables(model.index, model.pair_filter, *files, threads, model.provenance)
        ini = ini.with_features(ini.feature(REORDERING_MODEL).with_args({"path": reordering_file}))
    weights = model.columns.weights_without_context(ini.weights[TABLE])
    table = ini.feature(TABLE).with_args({"num-features": len(weights), "path": table_file})
    ini = ini.with_features(replace(table, kind=TEXT_TABLE))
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
    paths = [feature.args["path"] for feature in ini.features if "path" in feature.args]
    if not prefix and not all(path.startswith("/") for path in paths):
        log.info("Moses cannot read the path of %s, so start it from inside that folder.", out)


@contextmanager
def _writing(out: Path) -> Iterator[Path]:
    """Yield a folder whose content moves to `out` once it is whole. Other files that the user put there stay."""
    if belongs_to_model(out):
        raise InputError(f"{out} belongs to a model. Name another folder to write.")
    if out.exists() and not (out.is_dir() and _is_ours(out)):
        raise InputError(f"{out} exists, and was not written by `tables` or `export`. Name a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=_UNFINISHED, dir=out) as name, naming_full_disk(out):
        new = Path(name) / "new"
        new.mkdir()
        yield new
        # Killed from here on, the folder has a moses.ini that Moses refuses, and never a mixture that it runs.
        write_text(out / INI, _MARK)
        for entry in sorted(new.iterdir(), key=lambda entry: entry.name == INI):
            old = out / entry.name
            if old.is_dir():
                old.rename(Path(name) / entry.name)
            entry.replace(old)


def _is_ours(out: Path) -> bool:
    if (out / MANIFEST).exists():
        return False
    if (out / INI).is_file():
        return (out / INI).read_bytes().startswith(_MARK.encode())
    return all(entry.name.startswith(_UNFINISHED) for entry in out.iterdir())
