"""Whether a tuned model does better on a line of several sentences by taking it whole."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

from moses_ext.evaluation import compare
from moses_ext.text.constraints import Sentence
from moses_ext.training.dev_sets import DevSet
from moses_ext.translation.choice import Choice, make_choice, select_best
from moses_ext.translation.engine import Engine
from moses_ext.translation.marked import read_line
from moses_ext.translation.remote import map_blocks
from moses_ext.translation.translator import translate_lines
from moses_ext.util.parallel import blocks
from moses_ext.util.progress import log

FEWEST_LINES = 30
_SIGNIFICANT = 0.05


def lines_of_several_sentences(engine: Engine, dev: DevSet) -> list[int]:
    sources = (read_line(engine.model, engine.xml_input, line, "the dev set", 0) for line in dev.lines)
    return [row for row, source in enumerate(sources) if len(source.sentences) > 1]


def are_better_whole(engine: Engine, dev: DevSet, rows: Sequence[int]) -> bool:
    """Only a significant gain counts, since a sentence's translation should not needlessly depend on its line."""
    choice = make_choice(engine)
    results = translate_lines(engine, choice, [dev.lines[row] for row in rows], "the dev set")
    split = [" ".join(result.tokens) for result in results]
    sentences = blocks([dev.sentences[row] for row in rows], engine.block_size)
    whole = list(chain.from_iterable(map_blocks(engine, partial(_best_entries, choice=choice), sentences)))
    references = list(zip(*(dev.references[row] for row in rows), strict=False))
    report = compare({"split": [split], "whole": [whole]}, references, metrics=["bleu"], tokenize="none")
    by_sentence, as_lines = (system.scores["bleu"] for system in report.systems)
    is_better = as_lines.mean > by_sentence.mean and (as_lines.p_bootstrap or 0) < _SIGNIFICANT
    log.info(
        "%d dev lines of several sentences have BLEU %.2f sentence by sentence, and %.2f whole. Such lines will be %s.",
        len(rows),
        by_sentence.mean,
        as_lines.mean,
        "translated whole" if is_better else "split",
    )
    return is_better


def _best_entries(engine: Engine, sentences: Sequence[Sentence], choice: Choice) -> list[str]:
    selections = select_best(engine, engine.tables(sentences), choice)
    return [selection.candidates.nbest.hypotheses[selection.best] for selection in selections]
