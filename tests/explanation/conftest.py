import pytest
from toy import toy_rows, write_rows

import moses_ext
from tuning import TuningSettings

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="session")
def rows():
    return [*toy_rows(120, seed=1), (f"{SCRIPT} [red] 书", f'"><img/src=x> {SCRIPT} किताब\x9b', "0-0 1-1 2-2")]


@pytest.fixture(scope="session")
def build(rows, tmp_path_factory):
    def build(**settings):
        folder = tmp_path_factory.mktemp("explained")
        chosen = moses_ext.TrainingSettings(tokenized=True, **settings)
        files = write_rows(folder / "train", rows)
        return moses_ext.train(folder / "model", src_lang="en", tgt_lang="es", **files, settings=chosen, threads=1)

    return build


@pytest.fixture(scope="session")
def tune(tmp_path_factory):
    def tune(model):
        dev = write_rows(tmp_path_factory.mktemp("dev") / "dev", toy_rows(12, seed=2))
        moses_ext.tune(model, dev["src"], dev["tgt"], TuningSettings(scorer="mert", iterations=1, nbest=10))
        return moses_ext.Model(model)

    return tune


@pytest.fixture(scope="session")
def model(build):
    return build(context=["tfidf", "lsi"])
