"""Train JoeyNMT's Transformer for a number of minutes, and translate the dev and test sets with it.

    pip install tensorboard importlib_metadata && pip install --no-deps joeynmt subword-nmt
    python benchmarks/small_transformer.py --corpus CORPUS --minutes 55 --out FOLDER

The shape is Transformer-Tiny's (Wu et al. 2021). Model and search are JoeyNMT's. The loop is not, because its own would
waste a CPU's budget: it does not batch by length, builds a dense table of smoothed labels, and cannot let the learning
rate end with the clock. The layers multiply as our own do, so in bfloat16 where the CPU has it.
"""

import argparse
import io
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

from moses_ext.neural.products import has_fast_bfloat16, linear, rounded_products
from moses_ext.text.reading import iter_lines
from tuning import corpus_bleu

PIECES, BATCH_PIECES, WARM_UP, SMOOTHING, BEAM = 6000, 2000, 0.08, 0.1, 5
CPU = torch.device("cpu")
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
    model.decoder.output_layer.register_forward_pre_hook(last_position_in_search)
    return model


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


def batch_of(vocabulary: Vocabulary, source: Lines, target: Lines | None = None) -> Batch:
    given, lengths, _ = vocabulary.sentences_to_ids(source, bos=False)
    wanted = torch.tensor(vocabulary.sentences_to_ids(target)[0]) if target else None
    numbers = torch.arange(len(source))
    return Batch(
        torch.tensor(given), torch.tensor(lengths), None, wanted, None, numbers, CPU, SYMBOLS.pad_id, SYMBOLS.eos_id
    )


def endless_batches(vocabulary: Vocabulary, source: Lines, target: Lines) -> Iterator[Batch]:
    while True:
        groups: list[list[int]] = [[]]
        for row in sorted(range(len(source)), key=lambda row: (len(target[row]), len(source[row]), random.random())):
            if len(groups[-1]) * (len(target[row]) + 1) > BATCH_PIECES:
                groups.append([])
            groups[-1].append(row)
        random.shuffle(groups)
        for rows in groups:
            yield batch_of(vocabulary, [source[row] for row in rows], [target[row] for row in rows])


def train(model: Model, batches: Iterator[Batch], seconds: float, peak_rate: float) -> int:
    """Returns the number of pairs seen."""
    optimiser = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    started, pairs = time.monotonic(), 0
    model.train()
    while (progress := (time.monotonic() - started) / seconds) < 1:
        optimiser.param_groups[0]["lr"] = peak_rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
        batch = next(batches)
        optimiser.zero_grad()
        with rounded_products(has_fast_bfloat16(CPU)):
            (loss_of(model, batch) / BATCH_PIECES).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        pairs += batch.nseqs
    return pairs


def translate(model: Model, vocabulary: Vocabulary, source: Lines, alpha: float) -> Lines:
    model.eval()
    order, found = sorted(range(len(source)), key=lambda row: len(source[row])), {}
    for start in range(0, len(order), 32):
        rows = order[start : start + 32]
        batch = batch_of(vocabulary, [source[row] for row in rows])
        output, *_ = search(model, batch, 2 * batch.src.shape[1] + 10, BEAM, alpha, generate_unk=False)
        found |= zip(rows, vocabulary.arrays_to_sentences(output), strict=True)
    return [[piece for piece in found[row] if piece != SYMBOLS.eos_token] for row in range(len(source))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    CorpusFolder.add_options(parser)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--out", type=Path, required=True, help="gets dev.out and test.out")
    parser.add_argument("--dropout", type=float, default=0.1)
    parser.add_argument("--rate", type=float, default=0.004)
    options = parser.parse_args()
    corpus = CorpusFolder.of(options)
    random.seed(1)
    torch.manual_seed(1)
    torch.set_flush_denormal(True)

    sides = read(corpus.source("train")), read(corpus.target("train"))
    cutter = learn_pieces([*sides[0], *sides[1]])
    vocabulary = Vocabulary(cutter.id_to_piece(list(range(len(cutter)))), SYMBOLS)
    model = new_model(vocabulary, options.dropout)
    source, target = (cutter.encode(lines, out_type=str) for lines in sides)
    pairs = train(model, endless_batches(vocabulary, source, target), 60 * options.minutes, options.rate)

    def translated(stem: str, alpha: float) -> list[str]:
        pieces = translate(model, vocabulary, cutter.encode(read(corpus.source(stem)), out_type=str), alpha)
        return [cutter.decode_pieces(line) for line in pieces]

    on_dev = {alpha: translated(corpus.dev, alpha) for alpha in (1.0, 2.0, 3.0)}
    references = [[line] for line in read(corpus.target(corpus.dev))]
    alpha = max(on_dev, key=lambda alpha: corpus_bleu(on_dev[alpha], references))
    started = time.monotonic()
    on_test = translated(corpus.test, alpha)
    speed = len(on_test) / (time.monotonic() - started)
    options.out.mkdir(parents=True, exist_ok=True)
    for name, lines in (("dev", on_dev[alpha]), ("test", on_test)):
        (options.out / f"{name}.out").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    print(f"{pairs / len(source):.1f} epochs, length penalty {alpha}, {speed:.1f} sentences a second")


if __name__ == "__main__":
    main()
