"""Beam search, to see what a neural model reaches without the phrase table."""

from collections.abc import Sequence

import torch

from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.network import Network, advance
from moses_ext.neural.subwords import END


def beam_search(network: Network, lexicon: Lexicon, source: Sequence[int], beam: int) -> list[int]:
    """The finished hypothesis with the best log probability per piece. Each one finished narrows the beam."""
    device = network.embeddings.device
    given = torch.tensor([[*source, END]])
    translation, identical, aligned = (
        part[0] for part in lexicon.evidence(given, torch.arange(lexicon.size)[None]).to(device)
    )
    memory = network.encode(given.to(device), network.embed(given.to(device)))
    paths = torch.full((1, 1), END, device=device)
    scores = aligned.new_zeros(1)
    trace = aligned.new_zeros(1, 2, given.shape[1])
    state = None
    finished: list[tuple[float, list[int]]] = []
    longest = 3 * len(source) + 10
    for length in range(1, longest + 1):
        last = paths[:, -1]
        trace = advance(trace, aligned[last])
        inputs = network.decoder_input(memory, network.embed(last)[None], aligned[last][None])
        _, state = network.decoder(inputs.transpose(0, 1), state)
        hidden, pointer, gates = (part[0] for part in network.predict(memory, state[0], trace[None]))
        shares = gates.exp()
        probabilities = (
            shares[:, :1] * network.softmax.distribution(hidden, network.embeddings).exp()
            + (shares[:, 1:2] * pointer) @ translation.T
            + (shares[:, 2:] * pointer) @ identical.T
        )
        candidates = (scores[:, None] + probabilities.log()).flatten()
        scores, best = candidates.topk(min(beam - len(finished), len(candidates)))
        rows, pieces = best // lexicon.size, best % lexicon.size
        paths = torch.cat([paths[rows], pieces[:, None]], dim=1)
        ended = (pieces == END) | (length == longest)
        finished += zip((scores[ended] / length).tolist(), paths[ended].tolist(), strict=True)
        if ended.all():
            break
        paths, scores, rows = paths[~ended], scores[~ended], rows[~ended]
        trace = trace[rows]
        state = (state[0][:, rows], state[1][:, rows])
    _, best_path = max(finished)
    return [piece for piece in best_path if piece != END]
