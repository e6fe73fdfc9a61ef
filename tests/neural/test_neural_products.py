from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from moses_ext.native._core import has_integer_products
from moses_ext.neural.bfloat_products import padded_count
from moses_ext.neural.muon import orthogonalised
from moses_ext.neural.products import Linear, factor_type, fastest_factor_type, rounded_products
from moses_ext.neural.recurrence import run_lstm


@pytest.fixture(params=[torch.bfloat16, torch.int16], ids=str)
def kind(request):
    """Any CPU can multiply in bfloat16, if slowly."""
    if request.param == torch.int16 and not has_integer_products():
        pytest.skip("this processor lacks AVX2")
    return request.param


def exact_and_rounded(layer, inputs, run, kind):
    """For each: the outputs, and the gradients of the inputs and the weights."""
    for wanted in (torch.float32, kind):
        with rounded_products(wanted):
            outputs = run(inputs)
        pull = torch.randn(outputs.shape, generator=torch.Generator().manual_seed(1))
        yield outputs, *torch.autograd.grad(outputs, [inputs, *layer.parameters()], pull)


def assert_only_rounded(exact, rounded):
    assert not torch.equal(exact[0], rounded[0])
    for wanted, got in zip(exact, rounded, strict=True):
        assert (got.dtype, got.shape) == (torch.float32, wanted.shape)
        assert (got - wanted).norm() <= 0.01 * wanted.norm()


@pytest.mark.parametrize(("leading", "bias"), [((1,), True), ((64,), False), ((5, 13), True)])
def test_a_rounded_layer_has_nearly_the_exact_outputs_and_gradients(leading, bias, kind):
    torch.manual_seed(0)
    layer, inputs = Linear(64, 70, bias), torch.randn(*leading, 64, requires_grad=True)
    assert_only_rounded(*exact_and_rounded(layer, inputs, layer, kind))


@pytest.mark.parametrize(("batch", "steps"), [(1, 1), (16, 3), (19, 12)])
def test_so_has_a_rounded_recurrence(batch, steps, kind):
    torch.manual_seed(0)
    lstm, inputs = torch.nn.LSTM(64, 32, batch_first=True), torch.randn(batch, steps, 64, requires_grad=True)
    assert_only_rounded(*exact_and_rounded(lstm, inputs, lambda given: run_lstm(lstm, given), kind))


def test_muon_evens_out_singular_values_when_rounded(kind):
    with rounded_products(kind):
        values = torch.linalg.svdvals(orthogonalised(torch.tensor([[10.0, 0], [0, 0.5], [0, 0]])))
    assert values.min() > 0.6 and values.max() < 1.3


def test_batches_share_few_shapes_at_little_waste():
    counts = {rows: padded_count(rows) for rows in range(10_000)}
    assert len(set(counts.values())) < 50
    assert all(rows <= count <= max(rows + 63, 1.125 * rows) for rows, count in counts.items())


def test_rounding_reaches_neither_other_threads_nor_later_work():
    with ThreadPoolExecutor(1) as other:
        other.submit(factor_type).result()
        with rounded_products(torch.bfloat16):
            assert (factor_type(), other.submit(factor_type).result()) == (torch.bfloat16, torch.float32)
    assert factor_type() == torch.float32


@pytest.mark.parametrize(
    ("instructions", "threads", "fastest"),
    [
        (["avx2", "avx512_f", "avx512_bf16"], 4, torch.bfloat16),
        (["avx2", "avx512_f"], 1, torch.float32),
        (["avx2"], 1, torch.int16),
        (["avx2"], 2, torch.float32),
        (["neon"], 1, torch.float32),
    ],
)
def test_the_factors_suit_the_processor(monkeypatch, instructions, threads, fastest):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(instructions, True), raising=False)
    assert fastest_factor_type(torch.device("cpu"), threads) == fastest
    assert fastest_factor_type(torch.device("cuda"), threads) == torch.float32
