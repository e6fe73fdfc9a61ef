import json

import pytest
import typer
from typer.testing import CliRunner

from moses_ext.cli.evaluate import evaluate
from moses_ext.cli.fit import fit
from moses_ext.cli.rerank import rerank
from tuning import Scorer


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nbest").write_text(
        "".join(f"{id} ||| x y z w ||| LM0= -1 ||| -1\n{id} ||| a b c é ||| LM0= -2 ||| -2\n" for id in range(10))
    )
    (tmp_path / "ref").write_text("a b c é\n" * 10)
    (tmp_path / "nmt").write_text("-9\n-1\n" * 10)
    app = typer.Typer()
    for command in (fit, rerank, evaluate):
        app.command()(command)
    return lambda line: CliRunner().invoke(app, line.split())


def test_fit_rerank_evaluate(run, tmp_path):
    fitted = run("fit --nbest nbest --nbest nbest --extra NMT=nmt --extra NMT=nmt --ref ref --out s --scorer Linear")
    assert fitted.exit_code == 0
    best = run("rerank --nbest nbest --extra NMT=nmt --scorer s").stdout
    assert best == "a b c é\n" * 10
    assert "differ in NMT" in str(run("rerank --nbest nbest --scorer s").exception)

    (tmp_path / "best").write_text(best)
    (tmp_path / "first").write_text("x y z w\n" * 10)
    report = json.loads(run("evaluate --ref ref first best,first --samples 20 --json").stdout)
    assert [system["scores"]["bleu"]["mean"] for system in report["systems"]] == pytest.approx([0, 50])
    assert "+100.00" in run("evaluate --ref ref first best --samples 20 --metric bleu").stdout


def test_fit_takes_the_presets_of_train_and_tune(run, tmp_path):
    assert run("fit --nbest nbest --ref ref --out s --preset Costa-Jussa-2014").exit_code == 0
    scorer = Scorer.load(tmp_path / "s")
    assert (scorer.mbr, scorer.inputs.relative, len(scorer.network.hidden_bias)) == (True, False, 0)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit --nbest nbest --ref ref --out ref", "one of the inputs"),
        ("fit --nbest nbest --ref nmt --out s", "after 10 lists, but there are 20"),
        ("fit --nbest nbest --ref ref --out s --extra nmt --extra nmt", "a name of its own"),
        ("fit --nbest nbest --ref ref --out s --group LM1", "the features are LM0"),
        ("fit --nbest nbest --ref ref --out s --preset none", "no preset 'none'"),
        ("evaluate --ref ref nmt", "nmt"),
    ],
)
def test_refusals_write_nothing(run, tmp_path, line, message):
    assert message in str(run(line).exception)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["nbest", "nmt", "ref"]
