import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, islice

import pytest
from threadpoolctl import threadpool_info, threadpool_limits
from toy import toy_rows, write_rows

import moses_ext
from moses_ext import DecoderOptions, InputError, Translator
from tuning import TuningSettings, corpus_bleu


def test_a_tuned_model_translates_new_sentences(tuned, translations, bleu):
    assert bleu(translations) > 90
    assert tuned.dev_bleu > 90


def test_a_translation_depends_neither_on_threads_nor_on_its_batch(tuned, data):
    chaotic = [
        " ".join(reversed(f"{line} {other}".split()))
        for line, other in zip(data.sources, data.sources[:29:-1], strict=False)
    ]
    one, many = (Translator(tuned, DecoderOptions(threads=threads)) for threads in (1, 4))
    expected = list(one.translate(chaotic))
    assert list(many.translate(chaotic[::-1])) == expected[::-1]
    assert [next(one.translate([line])) for line in chaotic[:10]] == expected[:10]


def test_training_and_tuning_do_not_depend_on_threads(train, tune, tuned):
    other = tune(train(threads=3), DecoderOptions(threads=3))
    assert other.manifest.tuned.weights == tuned.manifest.tuned.weights
    assert other.dev_bleu == tuned.dev_bleu


def test_a_moved_model_translates_alike(tuned, data, translations, tmp_path):
    first = tuned.copy_to(tmp_path / "first")
    assert str(tuned.folder).encode() not in b"".join(p.read_bytes() for p in first.folder.rglob("*") if p.is_file())
    moved = shutil.move(first.folder, tmp_path / "a #2 ñ")
    assert moses_ext.translate(moved, data.sources) == translations


def test_endless_input_is_read_only_a_little_ahead(tuned):
    read = count()
    lines = Translator(tuned, DecoderOptions(threads=2)).translate(("the boat" for _ in read), read_ahead=True)
    assert set(islice(lines, 40)) == {"el barco"}
    assert next(read) < 1000


def test_a_generator_may_wait_for_the_answer_to_its_last_line(tuned):
    answers = []

    def conversation():
        for asked in range(3):
            assert len(answers) == asked
            yield "the boat"

    for answer in Translator(tuned, DecoderOptions(threads=2)).translate(conversation()):
        answers.append(answer)
    assert answers == ["el barco"] * 3


@pytest.mark.parametrize("read_ahead", [False, True])
def test_a_databases_cursor_is_read_on_the_thread_that_made_it(tuned, read_ahead):
    translator, query = Translator(tuned, DecoderOptions(threads=2)), "select 'the boat' union all select 'the duck'"
    with closing(sqlite3.connect(":memory:")) as database:
        for lines in (database.execute(query), (row[0] for row in database.execute(query))):
            assert list(translator.translate(lines, read_ahead=read_ahead)) == ["el barco", "el pato"]


def test_a_string_is_one_line_and_a_number_is_none(tuned):
    assert list(Translator(tuned).translate("the boat")) == ["el barco"]
    with pytest.raises(InputError, match="line 2: expected a string, not int"):
        moses_ext.translate(tuned, ["the boat", 7])


@pytest.mark.parametrize("lines", [lambda: ["the boat"] * 500, lambda: ("the boat" for _ in count())])
def test_abandoned_translations_leave_no_thread_and_no_limit_on_blas(tuned, lines):
    def blas_threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    translator = Translator(tuned, DecoderOptions(threads=2))
    with threadpool_limits(2, "blas"):
        before = set(threading.enumerate()), blas_threads()
        first, second = translator.translate(lines()), translator.translate(lines())
        assert next(first) == next(second) == "el barco"
        del first  # not in the reverse of the order in which they began
        del second
        assert (set(threading.enumerate()), blas_threads()) == before


def test_a_pipe_is_answered_line_by_line_without_importing_torch(tuned, data, translations, tmp_path):
    command = [sys.executable, "-X", "importtime", "-P", "-m", "moses_ext", "translate", tuned.folder]
    with (
        (tmp_path / "log").open("w") as log,
        ThreadPoolExecutor(1) as reader,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            for line, expected in [(data.sources[0], translations[0]), ("", ""), (data.sources[1], translations[1])]:
                print(line, file=process.stdin, flush=True)
                assert reader.submit(process.stdout.readline).result(timeout=120) == f"{expected}\n"
        finally:
            process.stdin.close()
    assert process.returncode == 0
    imported = {line.rpartition("|")[2].strip() for line in (tmp_path / "log").read_text().splitlines()}
    assert "sentctx" in imported
    assert not imported & {"torch", "gensim", "sklearn"}


def test_importing_and_help_do_not_import_torch():
    script = """
import sys, moses_ext, sentctx, tuning
from moses_ext.cli import app
for name in moses_ext.__all__:
    getattr(moses_ext, name)
for command in ([], ["train"], ["tune"], ["translate"], ["run"]):
    app([*command, "--help"], standalone_mode=False)
sys.exit("torch" in sys.modules and "torch was imported")
"""
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "translate" in done.stdout


class Senses:
    """Knows which "bank" is meant, as a user's own model might."""

    names = ("Sense",)

    def score(self, source, hypotheses):
        by_the_river = {"crosses", "follows", "splashes"} & set(source)
        return [float(("orilla" if by_the_river else "banco") in text.split()) for text in hypotheses]


def test_a_users_feature_is_learned_and_then_required(train, tune, data, bleu):
    model = tune(train(context=["none"]), features=[Senses()])
    translator = Translator(model, features=[Senses()])
    assert bleu(translator.translate(data.sources)) > bleu(Translator(model, rerank=False).translate(data.sources)) + 2
    with pytest.raises(InputError, match=r"tuned with the feature.*Sense"):
        Translator(model)


@pytest.mark.parametrize("values", [lambda n: [0.0] * (n + 1), lambda n: [float("nan")] * n, lambda n: [[0, 1]] * n])
def test_a_feature_that_gives_the_wrong_numbers_is_named(tune, untuned, values):
    class Faulty(Senses):
        def score(self, source, hypotheses):
            return values(len(hypotheses))

    with pytest.raises(InputError, match="The feature Sense must give"):
        tune(untuned, features=[Faulty()], iterations=1)


def test_a_neural_model_is_trained_tuned_and_used(train, tune, data, bleu, monkeypatch):
    from moses_ext.neural import NeuralModel

    model = tune(train(neural=["forward"], neural_epochs=1, device="cpu"), iterations=1)
    assert "NeuralForward" in model.scorer.names
    scored, score = [], NeuralModel.score
    monkeypatch.setattr(NeuralModel, "score", lambda *given: scored.append(" ".join(given[1])) or score(*given))
    assert bleu(moses_ext.translate(model, data.sources)) > 90
    assert sorted(scored) == sorted(data.sources)


def test_a_hierarchical_model_learns_from_random_weights_with_the_network_in_the_search(train, data, bleu):
    model = train(preset="huang-2015", context=["lsi"])
    settings = TuningSettings.preset("huang-2015", iterations=3, l1=1e-4)
    result = moses_ext.tune(model, data.dev["src"], data.dev["tgt"], settings)
    assert moses_ext.Model(model).scorer.in_search
    assert result.dev_bleu > result.iterations[0].dev_bleu + 10
    assert bleu(moses_ext.translate(model, data.sources)) > 85


@pytest.mark.parametrize("hierarchical", [False, True])
def test_a_network_in_the_search_is_kept_where_it_wins_and_gives_the_dev_bleu_that_it_reports(
    train, tmp_path, hierarchical
):
    """Only short references keep the source's word order, which no linear weights can express."""
    pairs = []
    for source, target, links in toy_rows(60, seed=2):
        in_source_order = [target.split()[int(link.split("-")[1])] for link in links.split()]
        pairs.append((source, target if "bank" in source else " ".join(in_source_order)))
    model, dev = train(hierarchical=hierarchical, context=["none"]), write_rows(tmp_path / "dev", pairs)
    settings = TuningSettings(iterations=4, nbest=20, in_search=True, relative=False, mbr=False)
    result = moses_ext.tune(model, dev["src"], dev["tgt"], settings)
    assert result.in_search

    def bleu(**choice):
        translations = Translator(model, **choice).translate([source for source, _ in pairs])
        return corpus_bleu(list(translations), [[reference] for _, reference in pairs])

    # A list of one leaves nothing to rerank, so any gain there is the search's.
    assert bleu() == pytest.approx(result.dev_bleu, abs=0.01)
    assert bleu(nbest=1) > bleu(rerank=False) + 2
