"""The embedded decoder behind Moses's own command line."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from moses_ext.decoders.base import System
from moses_ext.decoders.derivations import Step, word_links
from moses_ext.decoders.embedded import Decoded, EmbeddedDecoder
from moses_ext.errors import InputError
from moses_ext.ini.parsing import MosesIni, parse_flags, whole_number
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.reading import iter_lines, stream_lines
from moses_ext.util.files import replacing
from moses_ext.util.parallel import stream_map
from moses_ext.util.progress import track
from tuning import Search, format_nbest, mbr_choice


def decode(flags: Sequence[str], stdin: IO[bytes], stdout: IO[bytes]) -> None:
    """Do what `moses FLAGS` does. Paths in the moses.ini start at the working directory, as they do for Moses."""
    config = parse_flags(flags).get("config")
    if not config:
        raise InputError("Name a configuration: -f moses.ini.")
    ini = MosesIni.read(Path(config[0])).with_flags(flags)
    if ini.switch("show-weights"):
        stdout.write(_weights_text(ini).encode())
        return

    threads = None if ini.words("threads") in ([], ["all"]) else ini.integer("threads", 1, least=1)
    nbest_path, size, distinct = _nbest_request(ini)
    mbr_size = ini.integer("mbr-size", 200, least=1) if ini.switch("minimum-bayes-risk") else 0
    search = EmbeddedDecoder(System(ini), threads).searcher(
        Search(ini.column_weights(), None), max(size, mbr_size, 1), distinct or bool(mbr_size)
    )

    def translate(block: list[tuple[int, SentenceTable]]) -> list[tuple[str, str]]:
        return [_printed(ini, number, search((number, table)), size, mbr_size) for number, table in block]

    input_file = ini.sections.get("input-file")
    name = input_file[0] if input_file else "standard input"
    lines = iter_lines(name) if input_file else stream_lines(stdin, name)
    with ExitStack() as stack:
        lists = stdout
        if nbest_path and Path(nbest_path).is_char_device():
            lists = stack.enter_context(Path(nbest_path).open("wb"))
        elif nbest_path not in (None, "-"):
            lists = stack.enter_context(stack.enter_context(replacing(Path(str(nbest_path)))).open("wb"))
        for best, entries in track(stream_map(translate, _sentences(lines, name), threads, block_size=4), "Decoding"):
            lists.write(entries.encode())
            if nbest_path != "-":
                stdout.write(best.encode())
            stdout.flush()


def _sentences(lines: Iterable[str], name: str) -> Iterator[tuple[int, SentenceTable]]:
    for number, line in enumerate(lines):
        # Moses reads what follows a bar as further factors.
        tokens = [token.partition("|")[0] for token in line.replace("\t", " ").split(" ") if token]
        if "" in tokens:
            raise InputError(f"{name}, line {number + 1}: a word starts with |. Escape it as &#124;.")
        yield number, SentenceTable(tokens)


def _nbest_request(ini: MosesIni) -> tuple[str | None, int, bool]:
    request = ini.sections.get("n-best-list")
    if request is None:
        return None, 0, False
    if len(request) < 2 or list(request[2:]) not in ([], ["distinct"]):
        raise InputError("Expected -n-best-list FILE SIZE [distinct].")
    return request[0], whole_number(request[1], "-n-best-list", least=1), len(request) == 3


def _weights_text(ini: MosesIni) -> str:
    lines = [
        " ".join([f"{feature.name}=", *(f"{weight:g}" for weight in ini.column_weights([feature]).values())])
        for feature in ini.listed_features()
    ]
    lines += [f"{feature.name} UNTUNEABLE" for feature in ini.features if not feature.tunable]
    return "".join(f"{line}\n" for line in lines)


def _printed(ini: MosesIni, number: int, decoded: Decoded, size: int, mbr_size: int) -> tuple[str, str]:
    """The output line and the n-best lines."""
    nbest = decoded.nbest
    best = mbr_choice(nbest.hypotheses, nbest.totals, ini.number("mbr-scale", 1), mbr_size) if mbr_size else 0
    describers = [_links] * ini.switch("print-alignment-info-in-n-best")
    if not ini.hierarchical:
        describers = [_segmentation] * ini.switch("include-segmentation-in-n-best") + describers
        if ini.switch("report-segmentation"):
            nbest.hypotheses[:] = map(_with_spans, nbest.hypotheses, decoded.derivations())
    fields = None
    if describers and size:
        fields = [" ||| ".join(describe(steps) for describe in describers) for steps in decoded.derivations()[:size]]
    text = nbest.hypotheses[best]
    line = f"{text} \n" if text and not ini.hierarchical else f"{text}\n"
    return line, format_nbest(number, nbest.take(range(min(size, len(nbest)))), fields) if size else ""


def _segmentation(steps: list[Step]) -> str:
    def span(start: int, end: int) -> str:
        return str(start) if end - start <= 1 else f"{start}-{end - 1}"

    return " ".join(f"{span(s.source_start, s.source_end)}={span(s.target_start, s.target_end)}" for s in steps)


def _with_spans(text: str, steps: list[Step]) -> str:
    words = text.split(" ")
    return " ".join(
        " ".join([*words[s.target_start : s.target_end], f"|{s.source_start}-{s.source_end - 1}|"]) for s in steps
    )


def _links(steps: list[Step]) -> str:
    return " ".join(f"{source}-{target}" for source, target in word_links(steps))
