"""Train JoeyNMT's Transformer for a number of minutes, and translate the dev and test sets with it.

    pip install tensorboard importlib_metadata && pip install --no-deps joeynmt subword-nmt
    python benchmarks/small_transformer.py --corpus CORPUS --minutes 55 --out FOLDER

The shape is Transformer-Tiny's (Wu et al. 2021). Model and search are JoeyNMT's. The loop is not, because its own would
waste a CPU's budget: it does not batch by length, builds a dense table of smoothed labels, and cannot let the learning
rate end with the clock. The layers multiply as our own do, so in 16 bits where that is faster.

To choose --dropout and --rate on a faster --device, give as many --epochs as the CPU gets through.
"""

import argparse
import io
import math
import random
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import sentencepiece
import torch
from corpus_folder import CorpusFolder
from joeynmt.batch import Batch
from joeynmt.model import Model, build_model
from joeynmt.search import search
from joeynmt.vocabulary import Vocabulary
from torch.nn.functional import cross_entropy

from moses_ext.neural.products import fastest_factor_type, linear, rounded_products
from moses_ext.text.reading import iter_lines
from tuning import corpus_bleu

PIECES, BATCH_PIECES, WARM_UP, SMOOTHING, BEAM = 6000, 2000, 0.08, 0.1, 5
WEIGHT_DECAY = 0.01
SYMBOLS = SimpleNamespace(
    **{"unk_token": "<unk>", "pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "sep_token": None},
    **{"unk_id": 0, "pad_id": 1, "bos_id": 2, "eos_id": 3, "lang_tags": []},
)

Lines = list[list[str]]


def read(path: Path) -> list[str]:
    return list(iter_lines(path))


def learn_pieces(lines: Sequence[str]) -> sentencepiece.SentencePieceProcessor:
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=written,
        model_type="bpe",
        vocab_size=PIECES + len(set("".join(lines))),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        split_by_unicode_script=False,
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())


def new_model(vocabulary: Vocabulary, dropout: float) -> Model:
    side = {
        "type": "transformer",
        "num_layers": 4,
        "num_heads": 4,
        "hidden_size": 128,
        "ff_size": 256,
        "layer_norm": "pre",
        "dropout": dropout,
        "embeddings": {"embedding_dim": 128, "scale": True},
    }
    model = build_model(
        {"encoder": side, "decoder": side, "tied_embeddings": True, "tied_softmax": True}, vocabulary, vocabulary
    )
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.forward = partial(linear, weight=layer.weight, bias=layer.bias)
        if isinstance(layer, torch.nn.Dropout):
            layer.forward = partial(dropped, layer)
    model.decoder.output_layer.register_forward_pre_hook(last_position_in_search)
    return model


def dropped(layer: torch.nn.Dropout, values: torch.Tensor) -> torch.Tensor:
    """With one random byte a value. Torch's own dropout would take a quarter of a CPU's time."""
    if not layer.training:
        return values
    words = torch.empty(math.ceil(values.numel() / 8), dtype=torch.int64, device=values.device)
    random_bytes = words.random_(-(2**63), None).view(torch.uint8)[: values.numel()].view(values.shape)
    threshold = round(256 * layer.p)
    return values * (random_bytes >= threshold).float().mul_(256 / (256 - threshold))


def last_position_in_search(layer: torch.nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
    """JoeyNMT's search runs the whole prefix again for each piece, and reads only the last position's scores."""
    return inputs[0] if layer.training else inputs[0][:, -1:]


def loss_of(model: Model, batch: Batch) -> torch.Tensor:
    states, *_ = model(return_type="encode", **vars(batch))
    scores, *_ = model(
        return_type="decode", encoder_output=states, encoder_hidden=None, unroll_steps=None, **vars(batch)
    )
    wanted = batch.trg.flatten()
    return cross_entropy(
        scores.flatten(0, 1), wanted, ignore_index=SYMBOLS.pad_id, reduction="sum", label_smoothing=SMOOTHING
    )


def batch_of(model: Model, source: Lines, target: Lines | None = None) -> Batch:
    given, lengths, _ = model.src_vocab.sentences_to_ids(source, bos=False)
    wanted = torch.tensor(model.trg_vocab.sentences_to_ids(target)[0]) if target else None
    numbers, device = torch.arange(len(source)), next(model.parameters()).device
    return Batch(
        torch.tensor(given), torch.tensor(lengths), None, wanted, None, numbers, device, SYMBOLS.pad_id, SYMBOLS.eos_id
    )


def endless_batches(model: Model, source: Lines, target: Lines) -> Iterator[Batch]:
    while True:
        groups: list[list[int]] = [[]]
        for row in sorted(range(len(source)), key=lambda row: (len(target[row]), len(source[row]), random.random())):
            if len(groups[-1]) * (len(target[row]) + 1) > BATCH_PIECES:
                groups.append([])
            groups[-1].append(row)
        random.shuffle(groups)
        for rows in groups:
            yield batch_of(model, [source[row] for row in rows], [target[row] for row in rows])


def train(model: Model, source: Lines, target: Lines, minutes: float, epochs: float, peak_rate: float) -> float:
    """Ends after `minutes` or `epochs`, whichever comes first, and returns the epochs that it made."""
    optimiser = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
    batches, started, epochs_made = endless_batches(model, source, target), time.monotonic(), 0.0
    model.train()
    while (progress := max((time.monotonic() - started) / 60 / minutes, epochs_made / epochs)) < 1:
        optimiser.param_groups[0]["lr"] = peak_rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
        batch = next(batches)
        optimiser.zero_grad()
        with rounded_products(fastest_factor_type(batch.src.device, torch.get_num_threads())):
            (loss_of(model, batch) / BATCH_PIECES).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        epochs_made += batch.nseqs / len(source)
    return epochs_made


def translate(model: Model, source: Lines, alpha: float) -> Lines:
    model.eval()
    order, found = sorted(range(len(source)), key=lambda row: len(source[row])), {}
    for start in range(0, len(order), 32):
        rows = order[start : start + 32]
        batch = batch_of(model, [source[row] for row in rows])
        output, *_ = search(model, batch, 2 * batch.src.shape[1] + 10, BEAM, alpha, generate_unk=False)
        found |= zip(rows, model.trg_vocab.arrays_to_sentences(output), strict=True)
    return [[piece for piece in found[row] if piece != SYMBOLS.eos_token] for row in range(len(source))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    CorpusFolder.add_options(parser)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--epochs", type=float, default=math.inf)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, required=True, help="gets dev.out and test.out")
    parser.add_argument("--dropout", type=float, default=0.2)
    parser.add_argument("--rate", type=float, default=0.004)
    options = parser.parse_args()
    corpus = CorpusFolder.of(options)
    random.seed(1)
    torch.manual_seed(1)
    torch.set_flush_denormal(True)

    sides = read(corpus.source("train")), read(corpus.target("train"))
    cutter = learn_pieces([*sides[0], *sides[1]])
    vocabulary = Vocabulary(cutter.id_to_piece(list(range(len(cutter)))), SYMBOLS)
    model = new_model(vocabulary, options.dropout).to(options.device)
    source, target = (cutter.encode(lines, out_type=str) for lines in sides)
    epochs = train(model, source, target, options.minutes, options.epochs, options.rate)

    def translated(stem: str, alpha: float) -> list[str]:
        pieces = translate(model, cutter.encode(read(corpus.source(stem)), out_type=str), alpha)
        return [cutter.decode_pieces(line) for line in pieces]

    on_dev = {alpha: translated(corpus.dev, alpha) for alpha in (1.0, 2.0, 3.0)}
    references = [[line] for line in read(corpus.target(corpus.dev))]
    dev_bleu, alpha = max((corpus_bleu(lines, references), alpha) for alpha, lines in on_dev.items())
    started = time.monotonic()
    on_test = translated(corpus.test, alpha)
    speed = len(on_test) / (time.monotonic() - started)
    options.out.mkdir(parents=True, exist_ok=True)
    for name, lines in (("dev", on_dev[alpha]), ("test", on_test)):
        (options.out / f"{name}.out").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    print(f"{speed:.1f} sentences a second; {epochs:.1f} epochs, length penalty {alpha}, dev BLEU {dev_bleu:.2f}")


if __name__ == "__main__":
    main()
