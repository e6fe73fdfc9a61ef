"""Fixtures: models of the toy language pair, trained and tuned through the Python API."""

from types import SimpleNamespace

import pytest
from toy import toy_rows, write_rows

import moses_ext
from tuning import TuningSettings, corpus_bleu


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """The toy language pair. No sentence of the dev and test sets is in the training set."""
    folder, rows = tmp_path_factory.mktemp("data"), toy_rows(300, seed=1)
    unseen = [row for row in toy_rows(300, seed=2) if row not in rows]
    sources, references, _ = map(list, zip(*unseen[60:130], strict=True))
    return SimpleNamespace(
        rows=rows,
        train=write_rows(folder / "train", rows),
        dev=write_rows(folder / "dev", unseen[:60]),
        sources=sources,
        references=references,
    )


@pytest.fixture(scope="session")
def train(data, tmp_path_factory):
    def train(files=None, preset=None, threads=1, **settings):
        chosen = moses_ext.TrainingSettings.from_preset(preset, **{"tokenized": True, **settings})
        folder, files = tmp_path_factory.mktemp("model"), {**data.train, **(files or {})}
        return moses_ext.train(folder, src_lang="en", tgt_lang="es", **files, settings=chosen, threads=threads)

    return train


@pytest.fixture(scope="session")
def tune(data, tmp_path_factory):
    """Tunes a copy, briefly."""

    def tune(model, options=None, features=(), **settings):
        copy = model.copy_to(tmp_path_factory.mktemp("tuned"))
        chosen = TuningSettings(**{"iterations": 2, "nbest": 20, **settings})
        moses_ext.tune(copy, data.dev["src"], data.dev["tgt"], chosen, options, features=features)
        return moses_ext.Model(copy)

    return tune


@pytest.fixture(scope="session")
def bleu(data):
    return lambda translations: corpus_bleu(list(translations), [[line] for line in data.references])


@pytest.fixture(scope="session")
def untuned(train):
    return train()


@pytest.fixture(scope="session")
def tuned(tune, untuned):
    return tune(untuned)


@pytest.fixture(scope="session")
def translations(tuned, data):
    return moses_ext.translate(tuned, data.sources, moses_ext.DecoderOptions(threads=1))
