"""Both searches: with an unbounded beam against a list of every derivation, and pruned against unbounded."""

import random
from dataclasses import dataclass
from pathlib import Path

import brute_force
import numpy as np
import pytest
from toy import parse_nbest, run_decode

from moses_ext.decoders.base import System
from moses_ext.decoders.embedded import EmbeddedDecoder
from moses_ext.ini.parsing import MosesIni
from moses_ext.lm.kneser_ney import estimate
from moses_ext.lm.storage import write_arpa
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.numbered import NumberedText
from tuning import DenseNetwork, Search, format_nbest

UNBOUNDED = ["-s", "0", "-b", "0", "-cube-pruning-pop-limit", "1000000"]
SEARCHES = ["stack", "cube", "chart"]
SENTENCES = ["a b c d", "b a new c", "d 42 a b"]
PHRASES = ["a", "b", "b", "c", "d", "a b", "a b", "b c", "b c d", "new c"]
RULES = ["a [X1]", "[X1] c", "[X1] b [X2]", "[X1] a [X2]", "a [X1] d"]
FACTORS = "input-factor=0 output-factor=0"


@dataclass
class Toy:
    """A random system in Moses's files."""

    folder: Path
    kind: str
    seed: int

    def __post_init__(self):
        chance, chart = random.Random(self.seed), self.kind == "chart"
        text = NumberedText.of(chance.choices("wxyz", k=chance.randint(1, 6)) for _ in range(25))
        write_arpa(estimate(text, 2 + self.seed % 3), self.folder / "lm")
        self.lm, self.table = brute_force.Arpa(self.folder / "lm"), {}
        for source in PHRASES + RULES * chart:
            target = chance.choices("wxyz", k=chance.randint(1, 2)) + [w for w in source.split() if w.startswith("[")]
            chance.shuffle(target)
            self.table[source, " ".join(target)] = [[chance.uniform(0.05, 1) for _ in range(n)] for n in (4, 6)]
        if chart:
            self.table["d", ""] = [[0.3] * 4, []]

        # In the order in which Moses prints features.
        counts = {"LM0": 1} if chart else {"LexicalReordering0": 6, "Distortion0": 1, "LM0": 1}
        counts |= {"WordPenalty0": 1, "PhrasePenalty0": 1, "TranslationModel0": 4}
        counts |= {"TranslationModel1": 1} if chart else {}
        weights = {name: [round(chance.uniform(-0.3, 1), 3) for _ in range(count)] for name, count in counts.items()}
        self.weights = {
            name if len(values) == 1 else f"{name}_{i}": value
            for name, values in weights.items()
            for i, value in enumerate(values)
        }
        lines = self._write_rules() if chart else self._write_phrases()
        lines += [
            f"KENLM name=LM0 factor=0 path={self.folder}/lm",
            *("UnknownWordPenalty", "WordPenalty", "PhrasePenalty"),
        ]
        for number, (name, width) in enumerate([("table", 4), ("glue", 1)][: 1 + chart]):
            lines.append(f"PhraseDictionaryMemory name=TranslationModel{number} num-features={width} {self._at(name)}")
        lines += ["[weight]", *(f"{name}= {_numbers(values)}" for name, values in weights.items())]
        self._write("moses.ini", ["[input-factors]", "0", *lines])

    def _write_phrases(self):
        for part, name in enumerate(["table", "reordering"]):
            self._write(name, [f"{f} ||| {e} ||| {_numbers(scores[part])}" for (f, e), scores in self.table.items()])
        return [
            *("[mapping]", "0 T 0", "[search-algorithm]", str(SEARCHES.index(self.kind)), "[feature]"),
            f"LexicalReordering num-features=6 type=wbe-msd-bidirectional-fe-allff {self._at('reordering')}",
            "Distortion",
        ]

    def _write_rules(self):
        def line(source, target, scores):
            links = [f"{i}-{target.index(symbol)}" for i, symbol in enumerate(source) if symbol.startswith("[")]
            sides = [
                " ".join(["[X][X]" if s.startswith("[") else s for s in side] + ["[X]"]) for side in (source, target)
            ]
            return " ||| ".join([*sides, _numbers(scores), " ".join(links)])

        self._write("table", [line(f.split(), e.split(), scores) for (f, e), (scores, _) in self.table.items()])
        glue = [
            "<s> [X] ||| <s> [S] ||| 1 ||| 0-0",
            "[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 1-1",
            "[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| 2.718 ||| 0-0 1-1",
        ]
        self._write("glue", glue)
        return ["[mapping]", "0 T 0", "1 T 1", "[search-algorithm]", "3", "[inputtype]", "3", "[feature]"]

    def _at(self, name):
        return f"path={self.folder / name} {FACTORS}"

    def _write(self, name, lines):
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines))

    def derivations(self, sentence, limit=-1, drop=False):
        """(text, printed features, total), best first. `limit` bounds distortion, or a rule's span."""
        if self.kind == "chart":
            rules = {rule: scores for rule, (scores, _) in self.table.items()}
            found = brute_force.chart_derivations(
                sentence.split(), rules, self.lm, 20 if limit < 0 else max(limit, 1), drop
            )
        else:
            found = brute_force.phrase_derivations(sentence.split(), self.table, self.lm, limit, drop)
        entries = []
        for text, features in found:
            values = [features[name] for name in self.weights]
            entries.append(
                (text, values, np.dot(values, list(self.weights.values())) + features["UnknownWordPenalty0"])
            )
        return sorted(entries, key=lambda entry: -entry[2])

    def decode(self, sentence, *flags):
        return run_decode(["-f", self.folder / "moses.ini", *UNBOUNDED, *flags], f"{sentence}\n")

    def nbest(self, sentence, *flags):
        return parse_nbest(self.decode(sentence, "-n-best-list", "-", *flags))[0]

    def nbest_by(self, network, sentence, size, flags=UNBOUNDED, whole_sentence=False):
        decoder = EmbeddedDecoder(System(MosesIni.read(self.folder / "moses.ini").with_flags(flags)))
        search = Search(self.weights, network, whole_sentence)
        (found,) = decoder.derive([SentenceTable(sentence.split())], search, size, False)
        return parse_nbest(format_nbest(0, found.nbest))[0]


def _numbers(values):
    return " ".join(map(str, values))


def totals(entries):
    return [entry[2] for entry in entries]


def best_per_text(entries):
    return {text: total for text, _, total, *_ in reversed(entries)}


@pytest.fixture(params=[(kind, seed) for kind in SEARCHES for seed in range(3)], ids=lambda case: f"{case[0]}{case[1]}")
def toy(request, tmp_path):
    return Toy(tmp_path, *request.param)


@pytest.mark.parametrize("sentence", SENTENCES)
def test_every_derivation_is_found_in_order_with_its_features(toy, sentence):
    expected, found = toy.derivations(sentence), toy.nbest(sentence, 10_000)
    assert totals(found) == pytest.approx(totals(expected), abs=2e-3)
    texts, values = np.array([entry[0] for entry in expected]), np.array([entry[1] for entry in expected])
    for text, features, *_ in found:
        assert np.abs(values[texts == text] - features).max(axis=1).min() < 1e-3
    assert best_per_text(expected)[toy.decode(sentence).strip()] == pytest.approx(expected[0][2])


def test_a_distinct_list_has_the_best_texts_once_each(toy):
    expected, found = best_per_text(toy.derivations("a b c d a")), toy.nbest("a b c d a", 30, "distinct")
    assert len(best_per_text(found)) == len(found) == min(30, len(expected))
    assert totals(found) == pytest.approx(sorted(expected.values(), reverse=True)[:30], abs=1e-3)
    assert totals(found) == pytest.approx([expected[entry[0]] for entry in found], abs=1e-3)


@pytest.mark.parametrize("limit", [0, 2, 3])
def test_the_limit_on_distortion_or_span_holds(toy, limit):
    flags = ["-max-chart-span", max(limit, 1), 1000] if toy.kind == "chart" else ["-distortion-limit", limit]
    expected = toy.derivations("a b c d", limit)
    assert len(expected) < len(toy.derivations("a b c d"))
    assert totals(toy.nbest("a b c d", 10_000, *flags)) == pytest.approx(totals(expected), abs=1e-3)


def test_unknown_words_are_dropped_but_numbers_stay(toy):
    found = toy.nbest("a 42 b odd", 10_000, "distinct", "-drop-unknown")
    assert best_per_text(found) == pytest.approx(best_per_text(toy.derivations("a 42 b odd", drop=True)), abs=2e-3)
    assert all("42" in text and "odd" not in text for text, *_ in found)


def hundred_best_totals(toy, *flags):
    """40 sentences x 100. Each has far more derivations, and too many for brute force."""
    chance = random.Random(0)
    text = "\n".join(" ".join(chance.choices("abcd", k=8)) for _ in range(40))
    lists = parse_nbest(toy.decode(text, "-threads", 1, "-n-best-list", "-", 100, *flags))
    padded = np.full((40, 100), -np.inf)
    for number, entries in lists.items():
        padded[number, : len(entries)] = totals(entries)
    return padded


def test_the_default_limits_find_the_best_translations(toy):
    pruned = hundred_best_totals(toy, "-s", 200, "-b", 1e-5, "-cube-pruning-pop-limit", 1000)
    assert pruned[:, 0] == pytest.approx(hundred_best_totals(toy)[:, 0], abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("kind", "flag", "limit"),
    [
        *[("stack", "-s", 25), ("stack", "-b", 0.1)],
        *[("cube", "-s", 25), ("cube", "-b", 0.1), ("cube", "-cube-pruning-pop-limit", 30)],
        *[("chart", "-s", 2), ("chart", "-b", 0.2), ("chart", "-cube-pruning-pop-limit", 3)],
    ],
)
def test_a_tight_limit_loses_derivations_but_seldom_the_best(tmp_path, kind, flag, limit, seed):
    toy = Toy(tmp_path, kind, seed)
    exact, pruned = hundred_best_totals(toy), hundred_best_totals(toy, flag, limit)
    assert (pruned <= exact + 1e-3).all()
    worse = pruned < exact - 1e-3
    assert worse.any()
    assert worse[:, 0].mean() <= 0.25


@pytest.mark.parametrize("scale", [0.1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_mbr_picks_the_least_expected_loss(tmp_path, seed, scale):
    toy = Toy(tmp_path, "stack", seed)
    texts, scores = zip(
        *sorted(best_per_text(toy.derivations("a b c d")).items(), key=lambda e: -e[1])[:25], strict=True
    )
    losses = brute_force.mbr(texts, scores, scale)
    chosen = toy.decode("a b c d", "-mbr", "-mbr-size", 25, "-mbr-scale", scale).strip()
    assert losses[texts.index(chosen)] == pytest.approx(min(losses), abs=1e-5)


def torch_network(width, seed):
    """A random network as the tuner holds it, and the function that it computes."""
    import torch

    from tuning.trainers.networks import Network, Scaling

    chance = np.random.default_rng(seed)
    scaling = Scaling(np.zeros(width), chance.uniform(1, 4, width), np.full(width, 0.05))
    network = Network(chance.random((21, width)) < 0.5, np.ones(width, bool), scaling, chance)
    network.linear.data[:] = torch.tensor(chance.normal(size=width) * 0.01)
    return network.export(), lambda rows: network(scaling(np.array(rows, np.float32))[None])[0].tolist()


@pytest.mark.parametrize("flags", [UNBOUNDED, ["-s", "3", "-cube-pruning-pop-limit", "5"]], ids=["wide", "narrow"])
def test_with_a_network_every_total_is_torchs_score_of_the_printed_features(toy, flags):
    network, score = torch_network(len(toy.weights), toy.seed)
    found = toy.nbest_by(network, "a b c d a b", 50, flags)
    assert len(found) > 1
    assert totals(found) == sorted(totals(found), reverse=True)
    assert totals(found) == pytest.approx(score([entry[1] for entry in found]), abs=1e-3)


def test_with_a_network_a_whole_list_ranks_as_brute_force(toy):
    network, score = torch_network(len(toy.weights), toy.seed)
    expected = sorted(score([entry[1] for entry in toy.derivations("a b c d")]), reverse=True)
    assert totals(toy.nbest_by(network, "a b c d", 10_000)) == pytest.approx(expected, abs=1e-3)


def test_the_network_and_not_the_weights_guides_the_search(toy):
    opposite = DenseNetwork.linear(-np.array(list(toy.weights.values())))
    assert totals(toy.nbest_by(opposite, "a b c d", 1)) == pytest.approx([-toy.derivations("a b c d")[-1][2]], abs=1e-3)


def test_a_network_that_knows_only_whole_translations_is_shown_an_estimate_of_one(tmp_path):
    """It agrees with the weights near a good translation's score, and contradicts them far from it."""
    shortfalls = {False: [], True: []}
    for seed in range(6):
        toy, sentence = Toy(tmp_path, "chart", seed), "a b c d a b"
        weights = np.array(list(toy.weights.values()))
        (best,) = totals(toy.nbest_by(None, sentence, 1))
        network = DenseNetwork(weights[None], np.array([-best]), np.ones(1), 0.0, -0.02 * weights)
        for whole_sentence, found in shortfalls.items():
            ((_, features, *_),) = toy.nbest_by(network, sentence, 1, ["-s", "2"], whole_sentence)
            found.append(best - np.dot(features, weights))
    assert sum(shortfalls[True]) < 0.2 * sum(shortfalls[False])
