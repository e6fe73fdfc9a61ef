"""The embedded decoder behind Moses's own command line."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from moses_ext.decoders.base import System
from moses_ext.decoders.derivations import Step, word_links
from moses_ext.decoders.embedded import Decoded, EmbeddedDecoder, files_read
from moses_ext.errors import InputError
from moses_ext.ini.flags import check_flags, parse_flags
from moses_ext.ini.parsing import MosesIni
from moses_ext.ini.values import whole_number
from moses_ext.ini.xml_input import XmlInput
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.reading import iter_lines, stream_lines
from moses_ext.util.files import check_output, replacing
from moses_ext.util.parallel import stream_map
from moses_ext.util.progress import track
from tuning import Search, format_nbest, mbr_choice

_STANDARD_OUTPUT = "-"
_TREE_INPUT = 3


@dataclass(frozen=True)
class _NbestRequest:
    """What -n-best-list asks for. Without the flag the size is 0."""

    path: str | None = None
    size: int = 0
    distinct: bool = False

    @classmethod
    def of(cls, ini: MosesIni) -> "_NbestRequest":
        words = ini.sections.get("n-best-list")
        if words is None:
            return cls()
        if len(words) < 2 or list(words[2:]) not in ([], ["distinct"]):
            raise InputError("Expected -n-best-list FILE SIZE [distinct].")
        return cls(words[0], whole_number(words[1], "-n-best-list", least=1), len(words) == 3)

    @property
    def file(self) -> Path | None:
        return None if self.path is None or self.path == _STANDARD_OUTPUT else Path(self.path)


def decode(flags: Sequence[str], stdin: IO[bytes], stdout: IO[bytes]) -> None:
    """Do what `moses FLAGS` does. Paths in the moses.ini start at the working directory, as they do for Moses."""
    config = parse_flags(flags).get("config")
    if not config:
        raise InputError("Name a configuration: -f moses.ini.")
    check_flags(flags)
    ini_path = Path(config[0])
    ini = MosesIni.read(ini_path).with_flags(flags)
    if ini.switch("show-weights"):
        stdout.write(_weights_text(ini).encode())
        return

    system, request = System(ini), _NbestRequest.of(ini)
    input_file = ini.sections.get("input-file")
    if request.file and not request.file.is_char_device():
        inputs = [Path(input_file[0])] if input_file else _file_behind(stdin, request.file)
        check_output(request.file, ini_path, *inputs, *files_read(system))

    threads = None if ini.words("threads") in ([], ["all"]) else ini.integer("threads", 1, least=1)
    mbr_size = ini.integer("mbr-size", 200, least=1) if ini.switch("minimum-bayes-risk") else 0
    search = EmbeddedDecoder(system, threads).searcher(
        Search(ini.column_weights(), None), max(request.size, mbr_size, 1), request.distinct or mbr_size > 0
    )

    def translate(block: list[tuple[int, SentenceTable]]) -> list[tuple[str, str]]:
        return [_printed(ini, number, search((number, table)), request.size, mbr_size) for number, table in block]

    name = input_file[0] if input_file else "standard input"
    lines = iter_lines(name) if input_file else stream_lines(stdin, name)
    sentences = _sentences(ini, lines, name)
    with _opened(request.file, stdout) as nbest_file:
        for best, entries in track(stream_map(translate, sentences, threads, block_size=4), "Decoding"):
            nbest_file.write(entries.encode())
            if request.path != _STANDARD_OUTPUT:
                stdout.write(best.encode())
            stdout.flush()


def _file_behind(stream: IO[bytes], candidate: Path) -> list[Path]:
    """`candidate`, if the stream was redirected from it. A stream does not know its file's name."""
    try:
        return [candidate] if os.path.samestat(os.fstat(stream.fileno()), candidate.stat()) else []
    except OSError:
        return []


@contextmanager
def _opened(path: Path | None, stdout: IO[bytes]) -> Iterator[IO[bytes]]:
    if path is None:
        yield stdout
    elif path.is_char_device():
        with path.open("wb") as device:
            yield device
    else:
        with replacing(path) as temporary, temporary.open("wb") as file:
            yield file


def _sentences(ini: MosesIni, lines: Iterable[str], name: str) -> Iterator[tuple[int, SentenceTable]]:
    xml = XmlInput.of(ini)
    for number, line in enumerate(lines):
        where = f"{name}, line {number + 1}"
        split = partial(_tokens, where=where)
        if xml.is_read:
            tokens, constraints = xml.read_tokenised(line, split, where)
            yield number, SentenceTable(tokens, constraints=constraints)
            continue
        if ini.integer("inputtype", 0) == _TREE_INPUT:
            # Tags would label a tree's nodes, so Moses takes them out if they are well formed.
            with suppress(InputError):
                line = " ".join(xml.parse(line, where).texts)
        yield number, SentenceTable(split(line))


def _tokens(text: str, where: str) -> list[str]:
    # Moses reads what follows a bar as further factors.
    tokens = [token.partition("|")[0] for token in text.replace("\t", " ").split(" ") if token]
    if "" in tokens:
        raise InputError(f"{where}: a word starts with |. Escape it as &#124;.")
    return tokens


def _weights_text(ini: MosesIni) -> str:
    lines = []
    for feature in ini.listed_features():
        weights = [f"{weight:g}" for weight in ini.column_weights([feature]).values()]
        lines.append(" ".join([f"{feature.name}=", *weights]))
    lines += [f"{feature.name} UNTUNEABLE" for feature in ini.features if not feature.tunable]
    return "".join(f"{line}\n" for line in lines)


def _printed(ini: MosesIni, number: int, decoded: Decoded, size: int, mbr_size: int) -> tuple[str, str]:
    """The output line, and the lines of the `size` best entries."""
    nbest, best = decoded.nbest, 0
    if mbr_size:
        best = mbr_choice(nbest.hypotheses, nbest.totals, ini.number("mbr-scale", 1), mbr_size)
    if ini.switch("report-segmentation") and not ini.hierarchical:
        nbest.hypotheses[:] = map(_with_spans, nbest.hypotheses, decoded.derivations())
    line = nbest.hypotheses[best]
    if line and not ini.hierarchical:
        line += " "  # as Moses's phrase-based decoder prints it
    if not size:
        return f"{line}\n", ""
    entries = range(min(size, len(nbest)))
    return f"{line}\n", format_nbest(number, nbest.take(entries), _further_fields(ini, decoded, entries))


def _further_fields(ini: MosesIni, decoded: Decoded, entries: range) -> list[str] | None:
    """What the flags add to each entry's line."""
    describers = []
    if ini.switch("include-segmentation-in-n-best") and not ini.hierarchical:
        describers.append(_segmentation)
    if ini.switch("print-alignment-info-in-n-best"):
        describers.append(_links)
    if not describers:
        return None
    return [" ||| ".join(describe(steps) for describe in describers) for steps in map(decoded.derivation, entries)]


def _segmentation(steps: list[Step]) -> str:
    def span(start: int, end: int) -> str:
        return str(start) if end - start <= 1 else f"{start}-{end - 1}"

    return " ".join(
        f"{span(step.source_start, step.source_end)}={span(step.target_start, step.target_end)}" for step in steps
    )


def _links(steps: list[Step]) -> str:
    return " ".join(f"{source}-{target}" for source, target in word_links(steps))


def _with_spans(text: str, steps: list[Step]) -> str:
    words, marked = text.split(" "), []
    for step in steps:
        marked += words[step.target_start : step.target_end]
        marked.append(f"|{step.source_start}-{step.source_end - 1}|")
    return " ".join(marked)
