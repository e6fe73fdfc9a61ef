import math
from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from checkpoint_damage import DAMAGES

from sentctx import SentenceSpace
from sentctx.autoencoder import schedule as schedule_module
from sentctx.autoencoder.encoding import Autoencoder, collect_terms
from sentctx.autoencoder.network import Batch, Network, sparsity_penalty
from sentctx.autoencoder.rbm import RBM_BATCH, Rbm
from sentctx.autoencoder.schedule import Schedule, train_network
from sentctx.encoder import Training

CPU = torch.device("cpu")
SHORT = Schedule(pretraining_epochs=1, epochs=2)


def train(corpus, schedule=SHORT, **settings):
    training = Training("en", **{"device": "cpu", **settings})
    vocabulary = collect_terms(corpus, training)
    return train_network(vocabulary.bags(corpus), len(vocabulary), training, schedule)


def recording(titles, stop_at=None):
    def track(items, description, total=None):
        if description == stop_at:
            raise KeyboardInterrupt
        titles.append(description)
        return items

    return track


def test_an_epoch_of_a_large_corpus_is_a_sample(corpus):
    batches = []

    def track(items, description, total=None):
        batches.append(len(items))
        return items

    train(corpus, replace(SHORT, sentences_per_epoch=4 * RBM_BATCH, batch=2 * RBM_BATCH), track=track)
    assert batches == [4, 4, 2, 2]


def test_one_step_of_contrastive_divergence_by_hand():
    rbm = Rbm(torch.zeros(2), torch.zeros(1), torch.Generator())
    rbm.weights.zero_()
    rbm.learn(torch.tensor([[1.0, 0.0]]), RBM_BATCH, torch.Generator(), sparse=False)
    # Every probability is 1/2, so only the visible biases have something to learn.
    assert rbm.visible_bias.tolist() == [0.5, -0.5]
    assert not rbm.weights.any()
    assert not rbm.hidden_bias.any()


@pytest.mark.parametrize("sparse", [True, False])
def test_an_rbm_learns_to_complete_a_pattern(sparse):
    generator = torch.Generator().manual_seed(0)
    rbm = Rbm(torch.zeros(6), torch.zeros(8), generator)
    patterns = torch.tensor([[1.0, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]]).repeat(12, 1)
    for _ in range(100):
        rbm.learn(patterns, 0.5, generator, sparse=sparse)
    hidden = rbm.hidden(torch.tensor([[1.0, 1, 0, 0, 0, 0]]))
    assert (hidden @ rbm.weights.T + rbm.visible_bias > 0).tolist() == [[True] * 3 + [False] * 3]


def test_the_unrolled_network_is_the_rbms_up_and_down_and_numpy_agrees(corpus):
    generator = torch.Generator().manual_seed(0)
    vocabulary = collect_terms(corpus, Training("en"))
    sizes = len(vocabulary), 500, 128
    biases = [torch.randn(size, generator=generator) for size in (sizes[0], 500, 500, 128)]
    lower, upper = Rbm(*biases[:2], generator), Rbm(*biases[2:], generator)
    network = Network(torch.zeros(sizes[0]), generator)
    network.unroll(lower, upper)
    batch = Batch.of(vocabulary.bags(corpus[:9]), CPU)
    visible = batch.dense(sizes[0])

    code = upper.hidden(lower.hidden(visible))
    decoded = torch.sigmoid(code @ upper.weights.T + upper.visible_bias)
    logits = decoded @ lower.weights.T + lower.visible_bias
    loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, visible, reduction="sum") / 9
    assert network(batch)[0].item() == pytest.approx(loss.item(), rel=1e-5)
    arrays = lower.weights, lower.hidden_bias, upper.weights, upper.hidden_bias, torch.zeros(128)
    encoder = Autoencoder(vocabulary, *(array.numpy() for array in arrays))
    np.testing.assert_allclose(encoder.encode(corpus[:9]), code, atol=1e-4)


def test_sparsity_penalty_by_hand():
    activations = torch.tensor([[0.0, 0.5], [0.5, 0.5]])
    expected = 0.25 * math.log(0.5) + 0.75 * math.log(1.5)  # the first unit is on target
    assert sparsity_penalty(activations, 0.25).item() == pytest.approx(expected)


def test_training_lowers_the_held_out_loss_and_pretraining_lowers_it_further(corpus):
    pretrained = train(corpus, Schedule())[1]["held_out_losses"]
    assert pretrained[-1] < pretrained[0]
    assert pretrained[-1] < train(corpus, Schedule(pretraining_epochs=0))[1]["held_out_loss"]


def test_centring_spreads_the_cosines(corpus, tmp_path):
    plain = SentenceSpace.train("dae", corpus[:60], "en", tmp_path / "plain", paper=True)
    centred = SentenceSpace.train("dae", corpus[:60], "en", tmp_path / "centred")
    assert plain.similarities(corpus).mean() > 0.5
    assert abs(centred.similarities(corpus).mean()) < 0.1


@pytest.mark.parametrize(
    ("stop_at", "epochs_left"),
    [
        ("Pre-training layer 2, epoch 1 of 1", 3),
        ("Fine-tuning, epoch 1 of 2", 2),
        ("Fine-tuning, epoch 2 of 2", 1),
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(corpus, tmp_path, stop_at, epochs_left):
    with pytest.raises(KeyboardInterrupt):
        train(corpus, checkpoints=tmp_path, track=recording([], stop_at))
    titles = []
    resumed = train(corpus, checkpoints=tmp_path, track=recording(titles))
    assert len(titles) == epochs_left
    np.testing.assert_equal(resumed, train(corpus))


def checkpoint_key(corpus, schedule=SHORT, language="en", device="cpu", **settings):
    training = Training(language, device="cpu", **settings)
    vocabulary = collect_terms(corpus, training)
    run = schedule_module._Run(vocabulary.bags(corpus), len(vocabulary), training, schedule)
    run.device = torch.device(device)
    return run._checkpoint_key()


def test_the_key_of_a_checkpoint_has_all_that_shapes_the_training(corpus, monkeypatch):
    corpus = [*corpus[:40], ["novels"]]
    keys = [checkpoint_key(corpus), checkpoint_key(corpus[::-1])]
    assert checkpoint_key(corpus) == keys[0]
    for change in [{"seed": 2}, {"paper": True}, {"language": "xx"}, {"device": "cuda"}]:
        keys.append(checkpoint_key(corpus, **change))
    for field in fields(SHORT):
        keys.append(checkpoint_key(corpus, replace(SHORT, **{field.name: 2 * getattr(SHORT, field.name)})))
    for constant in ["_ALGORITHM_VERSION", "HIDDEN", "CODE", "RBM_BATCH", "_DECAY_STEPS", "_HELD_OUT_SHARE"]:
        with monkeypatch.context() as patch:
            patch.setattr(schedule_module, constant, 2 * getattr(schedule_module, constant))
            keys.append(checkpoint_key(corpus))
    assert len(set(keys)) == len(keys)


def test_trainings_share_a_folder_that_keeps_the_latest_four(corpus, tmp_path):
    (tmp_path / "autoencoder-notes.safetensors").write_text("the user's")
    results = [train(corpus[:20], checkpoints=tmp_path, seed=seed) for seed in range(5)]
    assert len(list(tmp_path.iterdir())) == 1 + 4
    titles = []
    for seed in (3, 4):
        again = train(corpus[:20], checkpoints=tmp_path, seed=seed, track=recording(titles))
        np.testing.assert_equal(again, results[seed])
    assert titles == []


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_checkpoint_leads_to_a_fresh_start(corpus, tmp_path, caplog, damage):
    expected = train(corpus[:20], checkpoints=tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    np.testing.assert_equal(train(corpus[:20], checkpoints=tmp_path), expected)
    assert f"{path} is damaged" in caplog.text


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_a_gpu_reaches_the_loss_of_the_cpu(corpus, tmp_path):
    on_gpu = train(corpus, device="cuda", checkpoints=tmp_path)[1]["held_out_loss"]
    assert on_gpu == pytest.approx(train(corpus)[1]["held_out_loss"], rel=0.25)
