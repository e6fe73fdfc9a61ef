"""`doctor`: finds Moses and Docker, and tries each thing that we need of Moses on a one-word system."""

import gzip
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from moses_ext.decoders.moses.installations import DockerMoses, HostMoses, Installation, ask_engine
from moses_ext.decoders.moses.processes import Job, run_jobs
from moses_ext.errors import DecoderError
from moses_ext.ini.support import PER_SENTENCE_PHRASES, PER_SENTENCE_RULES, TEXT_TABLE
from moses_ext.tables.reading import GLUE_GRAMMAR

_TRIAL_SECONDS = 60
_FACTORS = "num-features=1 input-factor=0 output-factor=0"
_FILES = {
    "input": b"a\n",
    "0.txt": b"a ||| b ||| 1\n",
    "grammar.0.gz": gzip.compress(b"a [X] ||| b [X] ||| 1 ||| 0-0\n"),
    "glue": GLUE_GRAMMAR.encode(),
    "lm": b"\\data\\\nngram 1=4\nngram 2=1\n\n\\1-grams:\n-1\t<unk>\t0\n0\t<s>\t0\n-1\t</s>\t0\n-1\tb\t0\n\n"
    b"\\2-grams:\n-1\t<s> b\n\n\\end\\\n",
}
_COMMON = "[input-factors]\n0\n[feature]\nUnknownWordPenalty\nWordPenalty\nKENLM factor=0 path=lm\n"
_PHRASES = f"{_COMMON}{PER_SENTENCE_PHRASES} {_FACTORS} path=./\n[mapping]\n0 T 0\n"
_RULES = (
    f"{_COMMON}{PER_SENTENCE_RULES} {_FACTORS} path=.\n{TEXT_TABLE} {_FACTORS} path=glue\n[mapping]\n0 T 0\n1 T 1\n"
    "[search-algorithm]\n3\n[inputtype]\n3\n[non-terminals]\nX\n[max-chart-span]\n20\n1000\n"
)
_TRIALS = {
    "per-sentence phrase tables": (_PHRASES, "Use Moses 4.0 or later."),
    "per-sentence grammars": (_RULES, "Hierarchical models need them. Use Moses 4.0 or later."),
    "several threads": (f"{_PHRASES}[threads]\n2\n", "Give --threads 1."),
}


@dataclass(frozen=True)
class Finding:
    text: str
    fault: bool = False
    """Something is there, or was named, but does not work. What is merely absent is no fault."""


def examine(moses: Path | None, image: str, moses_is_named: bool) -> Iterator[Finding]:
    """A finding for each line of the report, decoder by decoder."""
    yield Finding("embedded: ready")
    try:
        yield from _tried("moses", HostMoses(moses))
    except DecoderError as error:
        yield Finding(f"moses: {error}", moses_is_named)
    try:
        version = ask_engine().version
        yield from _tried(f"docker: engine {version}", DockerMoses(image))
    except DecoderError as error:
        yield Finding(f"docker: {error}")


def _tried(heading: str, moses: Installation) -> Iterator[Finding]:
    yield Finding(f"{heading}: {moses.name}")
    for what, (ini, way_out) in _TRIALS.items():
        problem = _problem(moses, ini)
        if problem:
            yield Finding(f"  {what}: no. {way_out} {problem}", fault=True)
        else:
            yield Finding(f"  {what}: yes")
    binary = "yes" if moses.has("build_binary") else "no. Moses will load language models from ARPA text, more slowly."
    yield Finding(f"  build_binary: {binary}")


def _problem(moses: Installation, ini: str) -> str | None:
    with TemporaryDirectory(prefix="moses-ext-") as name:
        folder = Path(name)
        for file, content in {**_FILES, "moses.ini": ini.encode()}.items():
            (folder / file).write_bytes(content)
        job = Job("Moses", moses.command(["moses", "-f", "moses.ini", "-input-file", "input"], folder), folder)
        try:
            deque(run_jobs([job], 1, _TRIAL_SECONDS, folder / "log"), maxlen=0)
        except DecoderError:
            return f"Moses says: {' '.join(list(job.tail)[-2:]) or 'nothing'}"
        output = job.output.read_bytes().decode(errors="replace").strip()
    return None if output == "b" else f"Moses translated 'a' as {output[:40]!r}, not as 'b'."
