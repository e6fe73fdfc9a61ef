"""Lays a moses.ini's features out as the native feature vector, and weighs it."""

from collections.abc import Sequence

import numpy as np

from moses_ext.ini.parsing import Feature, MosesIni
from moses_ext.native import _core
from tuning import DenseNetwork, Search


class FeatureLayout:
    def __init__(self, ini: MosesIni, tables_in_use: Sequence[Feature] = ()) -> None:
        # Sums are rounded in this order, so another one could break ties differently.
        features = {feature.name: feature for feature in (*tables_in_use, *ini.features)}
        self._ini = ini
        self._weights = ini.column_weights(features.values())
        self._positions = {name: position for position, name in enumerate(self._weights)}

    def first(self, feature: Feature) -> int:
        return self._positions[self._ini.columns(feature)[0]]

    def columns(self, *features: Feature) -> list[int]:
        return [self._positions[name] for feature in features for name in self._ini.columns(feature)]

    def positions(self, names: Sequence[str]) -> list[int]:
        return [self._positions[name] for name in names]

    def scoring(
        self, search: Search, language_models: _core.LanguageModels, reordering: _core.ReorderingTable | None = None
    ) -> _core.Scoring:
        def columns_of(kind: str) -> list[int]:
            return [self.first(feature) for feature in self._ini.features if feature.kind == kind]

        # The search always counts these four; those that the file leaves out go to a last column of weight 0.
        word_penalty, phrase_penalty, unknown, distortion = (
            (columns_of(kind) or [len(self._weights)])[0]
            for kind in ("WordPenalty", "PhrasePenalty", "UnknownWordPenalty", "Distortion")
        )
        first_reordering = (columns_of("LexicalReordering") or [-1])[0]
        columns = _core.Columns(
            word_penalty, phrase_penalty, unknown, distortion, first_reordering, columns_of("KENLM")
        )
        weights = [*{**self._weights, **search.weights}.values(), 0.0]
        network = self._network(search.network, tuple(search.weights), weights) if search.network else None
        return _core.Scoring(language_models, reordering, network, columns, weights)

    def _network(self, network: DenseNetwork, names: Sequence[str], weights: Sequence[float]) -> _core.Network:
        """Columns that the lists hide, such as the unknown-word penalty, keep their linear weight."""
        hidden, linear = np.zeros((len(network.hidden_bias), len(weights))), np.array(weights)
        hidden[:, self.positions(names)] = network.hidden_weights
        linear[self.positions(names)] = network.linear_weights
        return _core.Network(
            hidden.ravel().tolist(),
            network.hidden_bias.tolist(),
            network.output_weights.tolist(),
            float(network.output_bias),
            linear.tolist(),
        )
