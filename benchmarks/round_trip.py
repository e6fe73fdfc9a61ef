"""How many lines come back character for character, case aside, when only their tokens are known.

    python benchmarks/round_trip.py --text hi train.hi test.hi --catalogues FOLDER --show 5

The writing is learned from the first file. The lines of the second are cut, and written again without any source.
FOLDER holds gettext catalogues under locale/LANGUAGE/, as Django does; every fifth message of a language is held out.
The ceiling leaves out each line that the corpus itself contradicts: one that spaces two tokens, or encodes a word,
otherwise than most of their occurrences do.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import polib

from moses_ext.text.escaping import unescape
from moses_ext.text.languages import language_tag, normalise_language
from moses_ext.text.learned.case import lower
from moses_ext.text.learned.lines import Kind, Line, Word
from moses_ext.text.learned.projection import with_tags
from moses_ext.text.learned.reading_rules import ReadingRules
from moses_ext.text.learned.scanning import clean
from moses_ext.text.learned.writer import Writer
from moses_ext.text.reading import iter_lines

FEWEST_MESSAGES = 700
HELD_OUT_EVERY = 5


@dataclass(frozen=True)
class Outcome:
    lines: int
    share: float
    ceiling: float
    misses: list[tuple[str, str]]
    """Those that the corpus does not contradict, each with what came back."""


def round_trip(code: str, training: Sequence[str], test: Sequence[str]) -> Outcome:
    language, tag = normalise_language(code), language_tag(code) or code
    test = [line.strip() for line in test if line.strip()]  # the edges come from a source
    rules = ReadingRules.learn(training, training, (language, language))
    pairs = rules.scanners.scan_all(training, training, threads=1)
    writer = Writer.untaught(tag, tag, rules.target.clitics).updated(pairs, training.__getitem__)
    lines = [rules.scanners.target.scan(clean(line)) for line in test]
    written = [write_back(line, writer) for line in lines]
    returns = [lower(text, language) == lower(back, language) for text, back in zip(test, written, strict=True)]
    agrees = list(agreement([*training, *test], [*pairs.target, *lines], language))[-len(test) :]
    outcomes = list(zip(test, written, returns, agrees, strict=True))
    misses = [(text, back) for text, back, returned, agreed in outcomes if agreed and not returned]
    return Outcome(len(test), mean(returns), 1 - sum(not (r or a) for *_, r, a in outcomes) / len(test), misses)


def write_back(line: Line, writer: Writer) -> str:
    words = []
    for position, token in enumerate(line.tokens):
        kind = line.kinds.get(position)
        text = line.words[position] if kind is Kind.LITERAL else unescape(token).replace("␣", " ")
        words.append(Word(token, text, (position,), kind))
    writer.without_source(words)
    return with_tags(words, line.spans, len(words))


def agreement(texts: Sequence[str], lines: Sequence[Line], language: str) -> Iterator[bool]:
    """For each line, whether it writes everything as most of the corpus does."""
    usual: dict[object, Counter[str]] = defaultdict(Counter)
    for text, line in zip(texts, lines, strict=True):
        for what, how in habits(text, line, language):
            usual[what][how] += 1
    for text, line in zip(texts, lines, strict=True):
        is_usual = (usual[what][how] == max(usual[what].values()) for what, how in habits(text, line, language))
        yield "  " not in text and all(is_usual)


def habits(text: str, line: Line, language: str) -> Iterator[tuple[object, str]]:
    for chunk in lower(text, language).split():
        yield ("chunk", clean(chunk)), chunk
    tokens = [line.kinds.get(position) or token for position, token in enumerate(line.tokens)]
    for position, word in enumerate(line.words):
        if tokens[position] is Kind.NUMBER:
            yield "digits", str(word.isascii())
        elif tokens[position] is not Kind.LITERAL:
            yield ("word", tokens[position]), lower(word, language)
        if position:
            yield (tokens[position - 1], tokens[position]), line.gaps[position]


def catalogue_texts(folder: Path) -> dict[str, list[str]]:
    """Each language's distinct translated lines."""
    texts: dict[str, dict[str, None]] = defaultdict(dict)
    for path in sorted(folder.glob("**/locale/*/LC_MESSAGES/*.po")):
        for entry in polib.pofile(str(path)).translated_entries():
            for message in (entry.msgstr, *entry.msgstr_plural.values()):
                texts[path.parents[1].name].update(dict.fromkeys(filter(str.strip, message.split("\n"))))
    return {code: list(lines) for code, lines in sorted(texts.items()) if len(lines) >= FEWEST_MESSAGES}


def report(name: str, outcome: Outcome, shown: int) -> None:
    print(f"{name:<24} {outcome.lines:>6} lines {outcome.share:>7.1%}   ceiling {outcome.ceiling:.1%}")
    for text, back in outcome.misses[:shown]:
        print(f"    given    {text}\n    written  {back}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--text", nargs=3, action="append", default=[], metavar=("LANGUAGE", "TRAIN", "TEST"))
    parser.add_argument("--catalogues", type=Path)
    parser.add_argument("--fold", type=int, default=0, help="Which of every five messages is held out.")
    parser.add_argument("--show", type=int, default=0, help="Lines that did not come back, for each text.")
    arguments = parser.parse_args()
    for code, *paths in arguments.text:
        training, test = (list(iter_lines(Path(path))) for path in paths)
        report(Path(paths[1]).name, round_trip(code, training, test), arguments.show)
    outcomes = []
    for code, lines in (catalogue_texts(arguments.catalogues) if arguments.catalogues else {}).items():
        training = [line for row, line in enumerate(lines) if row % HELD_OUT_EVERY != arguments.fold]
        outcomes.append(round_trip(code, training, lines[arguments.fold :: HELD_OUT_EVERY]))
        report(code, outcomes[-1], arguments.show)
    if outcomes:
        share, ceiling = mean(outcome.share for outcome in outcomes), mean(outcome.ceiling for outcome in outcomes)
        print(f"Mean of {len(outcomes)} languages: {share:.1%}, ceiling {ceiling:.1%}")


if __name__ == "__main__":
    main()
