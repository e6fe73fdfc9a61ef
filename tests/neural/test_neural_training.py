import subprocess
import sys
from dataclasses import fields, replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from checkpoint_damage import DAMAGES

from moses_ext.errors import InputError, ModelError
from moses_ext.neural import NeuralModel, NeuralSettings, network, storage, train_neural, trainer, training
from moses_ext.neural.plan import Plan, plan_for, worth_in_cores

TINY = NeuralSettings(epochs=2, width=8, device="cpu")


def train(toy, folder, settings=TINY, pairs=4, **options):
    train_neural(toy.source[:pairs], toy.target[:pairs], folder, settings, threads=1, **options)
    return (folder / "model.safetensors").read_bytes()


def interrupt(toy, folder, monkeypatch, updates, settings=TINY):
    update, calls = trainer.Trainer._update, count()

    def failing(*arguments):
        if next(calls) == updates:
            raise KeyboardInterrupt
        update(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(trainer.Trainer, "_update", failing)
        train(toy, folder, settings, checkpoints=folder)


def test_a_resumed_run_gives_the_same_file(toy, tmp_path, monkeypatch, caplog):
    expected = train(toy, tmp_path / "whole")
    interrupt(toy, tmp_path / "cut", monkeypatch, updates=6)
    with caplog.at_level("INFO", "moses_ext"):
        assert train(toy, tmp_path / "cut", checkpoints=tmp_path / "cut") == expected
    assert "Resuming the neural model in epoch 2" in caplog.text
    assert [path.name for path in (tmp_path / "cut").iterdir()] == ["model.safetensors"]


def test_random_pieces_change_the_weights_and_survive_an_interruption(toy, tmp_path, monkeypatch):
    settings = replace(TINY, subword_dropout=0.5)
    expected = train(toy, tmp_path / "whole", settings)
    interrupt(toy, tmp_path / "cut", monkeypatch, updates=6, settings=settings)
    assert train(toy, tmp_path / "cut", settings, checkpoints=tmp_path / "cut") == expected
    train(toy, tmp_path / "usual")
    losses = [NeuralModel.load(tmp_path / name).record["held_out_losses"] for name in ("whole", "usual")]
    assert losses[0] != losses[1]


def test_consistency_changes_the_weights_and_survives_an_interruption(toy, tmp_path, monkeypatch):
    monkeypatch.setattr("moses_ext.neural.plan._FEWEST_EPOCHS_TO_HALVE", 1)
    settings = replace(TINY, dropout=None, minutes=1e9)
    expected = train(toy, tmp_path / "whole", settings)
    interrupt(toy, tmp_path / "cut", monkeypatch, updates=6, settings=settings)
    assert train(toy, tmp_path / "cut", settings, checkpoints=tmp_path / "cut") == expected
    train(toy, tmp_path / "plain", replace(settings, minutes=None))
    losses = [NeuralModel.load(tmp_path / name).record["held_out_losses"] for name in ("whole", "plain")]
    assert losses[0] != losses[1]


def test_a_large_batch_is_read_in_parts_that_all_count(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_FEWEST_BATCHES", 1)
    monkeypatch.setattr(trainer, "_MOST_AT_ONCE", 10)
    loss, step = trainer.Trainer._loss, trainer.Optimiser.step
    parts, gradients, updates = [], [], []

    def recorded_loss(self, lessons, rows):
        result = loss(self, lessons, rows)
        parts.append(rows.tolist())
        gradients.extend(torch.autograd.grad(result, self.network.gates.bias, retain_graph=True))
        return result

    def recorded_step(self, rate):
        torch.testing.assert_close(self._network.gates.bias.grad, sum(gradients) / 30)
        updates.append(len(gradients))
        gradients.clear()
        step(self, rate)

    monkeypatch.setattr(trainer.Trainer, "_loss", recorded_loss)
    monkeypatch.setattr(trainer.Optimiser, "step", recorded_step)
    train(toy, tmp_path, replace(TINY, epochs=1, batch_tokens=30), pairs=19)
    assert sorted(row for rows in parts for row in rows) == list(range(19))
    assert set(updates[:-1]) == {3}


def test_another_runs_checkpoint_is_not_used(toy, tmp_path, monkeypatch, caplog):
    other = replace(TINY, seed=2)
    interrupt(toy, tmp_path, monkeypatch, updates=2)
    assert train(toy, tmp_path, other, checkpoints=tmp_path) == train(toy, tmp_path / "fresh", other)
    assert "starts afresh" in caplog.text


def test_the_key_of_a_checkpoint_has_all_that_shapes_the_training(toy, tmp_path, monkeypatch):
    def stop(self, checkpoint, started):
        raise KeyboardInterrupt(checkpoint.key)

    def key(settings=TINY, source=toy.source, target=toy.target, alignment=toy):
        with pytest.raises(KeyboardInterrupt) as stopped:
            train_neural(source, target, tmp_path, settings, alignment=alignment, checkpoints=tmp_path)
        return stopped.value.args[0]

    monkeypatch.setattr(trainer.Trainer, "run", stop)
    keys = [key(), key(alignment=None)]
    assert key(replace(TINY, device="auto")) == keys[0]
    keys.append(key(source=[words[::-1] for words in toy.source]))
    keys.append(key(target=[words[::-1] for words in toy.target]))
    keys += [key(replace(TINY, direction=direction)) for direction in ("r2l", "inverse")]
    keys.append(key(replace(TINY, examples=False)))
    keys.append(key(replace(TINY, subword_dropout=0.1)))
    for name in {field.name for field in fields(TINY)} - {"direction", "device", "examples", "subword_dropout"}:
        keys.append(key(replace(TINY, **{name: 2 * (getattr(TINY, name) or 1)})))
    for module, constant in [(training, "ALGORITHM_VERSION"), (training, "_MOST_HELD_OUT"), (network, "_KEY_WIDTH")]:
        with monkeypatch.context() as patch:
            patch.setattr(module, constant, 1)
            keys.append(key())
    assert len(set(keys)) == len(keys)


def test_directions_share_a_folder_of_checkpoints(toy, tmp_path, monkeypatch, caplog):
    interrupt(toy, tmp_path, monkeypatch, updates=6)
    train(toy, tmp_path, replace(TINY, direction="r2l"), checkpoints=tmp_path)
    with caplog.at_level("INFO", "moses_ext"):
        train(toy, tmp_path, checkpoints=tmp_path)
    assert "Resuming the neural model in epoch 2" in caplog.text


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_checkpoint_leads_to_a_fresh_start(toy, tmp_path, monkeypatch, caplog, damage):
    interrupt(toy, tmp_path, monkeypatch, updates=6)
    (path,) = tmp_path.iterdir()
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    assert train(toy, tmp_path, checkpoints=tmp_path) == train(toy, tmp_path / "fresh")
    assert f"{path} is damaged" in caplog.text


def test_an_ensemble_scores_as_the_mean_of_its_members_on_any_threads(toy, tmp_path):
    def scores(name, settings, threads=1):
        train_neural(toy.source[:9], toy.target[:9], tmp_path / name, settings, threads=threads)
        return NeuralModel.load(tmp_path / name).score(["red", "cow"], ["गाय लाल", "घर"])

    members = [scores(str(seed), replace(TINY, seed=seed)) for seed in (1, 1001)]
    assert not np.allclose(*members)
    np.testing.assert_allclose(scores("both", replace(TINY, members=2), threads=2), np.mean(members, axis=0), rtol=1e-5)


def test_a_fault_in_one_member_stops_the_other(toy, tmp_path, monkeypatch):
    run = trainer.Trainer.run

    def second_fails(self, *arguments):
        if self.name == "forward-2":
            raise InputError("the second")
        run(self, *arguments)

    monkeypatch.setattr(trainer.Trainer, "run", second_fails)
    endless = replace(TINY, members=2, epochs=10**9, patience=None)
    with pytest.raises(InputError, match="the second"):
        train_neural(toy.source, toy.target, tmp_path, endless, threads=2)


def test_the_plan_grows_with_corpus_budget_and_device():
    def plan(words, minutes, on_gpu=False, in_bfloat16=False, **given):
        left_open = dict.fromkeys(("epochs", "width", "subwords", "batch_tokens", "dropout", "subword_dropout"))
        cores = worth_in_cores(1, on_gpu, in_bfloat16)
        return plan_for(NeuralSettings(minutes=minutes, **left_open | given), words, cores)

    brief, long, large = plan(400_000, 8), plan(400_000, 150), plan(10**7, 50)
    assert brief.width < long.width and brief.dropout < long.dropout
    assert long.subword_dropout and not (brief.subword_dropout or large.subword_dropout)
    assert large.subwords > long.subwords and large.dropout < brief.dropout
    assert plan(10**7, 100, on_gpu=True).width > plan(10**7, 100).width
    assert plan(10**7, 100, in_bfloat16=True).width > plan(10**7, 100).width
    assert large.batch_tokens > long.batch_tokens
    assert plan(20_000, 10_000).width == brief.width
    assert plan(10**7, 50, width=8, subwords=9, batch_tokens=7, epochs=2, dropout=0.0) == Plan(
        8, 9, 7, 2, 0.0, 0.0, False
    )
    assert long.consistent and not (brief.consistent or large.consistent)
    assert not (plan(400_000, 150, dropout=0.2).consistent or plan(400_000, None, epochs=40).consistent)


def test_a_spent_budget_still_leaves_a_model(toy, tmp_path):
    train(toy, tmp_path, replace(TINY, minutes=1e-9, epochs=1000), pairs=10)
    assert len(NeuralModel.load(tmp_path).record["held_out_losses"]) == 1


def test_training_stops_when_held_out_loss_rises(tmp_path):
    """Every target word is new, so whatever is learnt by heart hurts the held-out pair."""
    source, target = [["a"]] * 20, [[chr(0x4E00 + row)] * 3 for row in range(20)]
    settings = replace(TINY, epochs=40, patience=1, learning_rate=0.1)
    train_neural(source, target, tmp_path, settings, threads=1)
    losses = NeuralModel.load(tmp_path).record["held_out_losses"]
    assert len(losses) < 40 and losses[-1] > losses[-2]


def test_an_empty_token_does_not_end_its_sentence(tmp_path):
    train_neural([["a", "", "b"], ["c"]], [["x"], [""]], tmp_path, TINY, threads=1)
    assert np.isfinite(NeuralModel.load(tmp_path).score(["a"], ["x"])).all()


def test_one_usable_pair_is_enough(tmp_path):
    train_neural([["a"], [], ["b"] * 500], [["x"], ["y"], ["z"]], tmp_path, TINY, threads=1)
    assert np.isfinite(NeuralModel.load(tmp_path).score(["a"], ["x", "q"])).all()


@pytest.mark.parametrize(
    ("source", "target", "starts", "message"),
    [
        ([["a"]], [], [0, 1], "1 source and 0 target"),
        ([[]], [["x"]], [0, 1], "no pair with words"),
        ([["a"]], [["x", "y"]], [0, 1, 1], "covers 2 pairs"),
        ([["a"]], [["x"]], [0, 1], "pair 1 has a link past the end"),
        ([["a"] * 500], [["x", "y"]], [0, 1], "one sentence a line"),
    ],
)
def test_a_bad_corpus_is_refused(tmp_path, source, target, starts, message):
    alignment = SimpleNamespace(links=np.array([[0, 1]], dtype=np.uint8), starts=np.array(starts))
    with pytest.raises(InputError, match=message):
        train_neural(source, target, tmp_path, TINY, alignment=alignment)


@pytest.mark.parametrize("bad", [{"direction": "up"}, {"minutes": float("nan")}, {"epochs": 0}, {"width": 7}])
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        NeuralSettings(**bad)


def test_an_absent_device_is_refused(tmp_path):
    with pytest.raises(InputError, match="no device 'cuda:99'"):
        NeuralModel.load(tmp_path, "cuda:99")


def test_unusable_files_are_refused_by_name(toy, tmp_path, monkeypatch):
    with pytest.raises(ModelError, match=r"model\.safetensors is missing"):
        NeuralModel.load(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(train(toy, tmp_path)[:-9])
    with pytest.raises(ModelError, match=r"model\.safetensors is damaged"):
        NeuralModel.load(tmp_path)
    train(toy, tmp_path)
    header, tensors = storage.read(tmp_path / "model.safetensors")
    tensors["examples.target_starts"][-1] += 1
    storage.write(tmp_path / "model.safetensors", header, tensors)
    with pytest.raises(ModelError, match=r"model\.safetensors is damaged"):
        NeuralModel.load(tmp_path)
    storage.write(tmp_path / "model.safetensors", {"format": storage.FORMAT + 1}, {})
    with pytest.raises(ModelError, match="upgrade"):
        NeuralModel.load(tmp_path)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")
def test_a_gpu_trains_and_scores_like_the_cpu(toy, tmp_path):
    train(toy, tmp_path, replace(TINY, device="cuda"))
    on_cpu, on_gpu = (NeuralModel.load(tmp_path, name).score(["cow"], ["गाय", ""]) for name in ("cpu", "cuda"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-2)


def test_settings_do_not_import_torch():
    code = "import sys, moses_ext.neural as n; n.NeuralSettings(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
