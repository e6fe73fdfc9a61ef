"""Whether a tuned model does better on a line of several sentences by taking it whole."""

from collections.abc import Sequence

from moses_ext.training.dev_sets import DevSet
from moses_ext.translation.choice import best_entries, make_choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.marked import read_line
from moses_ext.translation.translator import translate_lines
from moses_ext.util.progress import log
from tuning import estimate_scores

FEWEST_LINES = 30
_SIGNIFICANT = 0.05
_SAMPLES, _SEED = 2000, 1


def lines_of_several_sentences(engine: Engine, dev: DevSet) -> list[int]:
    sources = (read_line(engine.model, engine.xml_input, line, "the dev set", 0) for line in dev.lines)
    return [row for row, source in enumerate(sources) if len(source.sentences) > 1]


def are_better_whole(engine: Engine, dev: DevSet, rows: Sequence[int]) -> bool:
    """Only a significant gain counts, since a sentence's translation should not needlessly depend on its line."""
    choice = make_choice(engine)
    assert choice.scorer
    metric = choice.scorer.metric
    results = translate_lines(engine, choice, [dev.lines[row] for row in rows], "the dev set")
    split = [" ".join(result.tokens) for result in results]
    whole = best_entries(engine, choice, [dev.sentences[row] for row in rows])
    references = [dev.references[row] for row in rows]
    systems = [metric.sentence_statistics(output, references)[None] for output in (split, whole)]
    by_sentence, as_lines = estimate_scores(systems, lambda total: float(metric.corpus_score(total)), _SAMPLES, _SEED)
    is_better = as_lines.mean > by_sentence.mean and (as_lines.p_bootstrap or 0) < _SIGNIFICANT
    log.info(
        "%d dev lines of several sentences have %s %.2f sentence by sentence, and %.2f whole. Such lines will be %s.",
        len(rows),
        metric.label,
        by_sentence.mean,
        as_lines.mean,
        "translated whole" if is_better else "split",
    )
    return is_better
