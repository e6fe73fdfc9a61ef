"""Lays a moses.ini's features out as the native feature vector, and weighs it."""

from collections.abc import Sequence

import numpy as np

from moses_ext.ini.features import Feature
from moses_ext.ini.parsing import MosesIni
from moses_ext.native import _core
from tuning import DenseNetwork, Search


class FeatureLayout:
    """The vector has a position for each dense score of the ini, listed or not, and a spare one of weight 0."""

    def __init__(self, ini: MosesIni, tables_in_use: Sequence[Feature] = ()) -> None:
        # Sums are rounded in this order, so another one could break ties differently.
        features = {feature.name: feature for feature in (*tables_in_use, *ini.features)}
        self._ini = ini
        self._weights = ini.column_weights(features.values())
        self._positions = {name: position for position, name in enumerate(self._weights)}
        self._columns = {name: self.positions(ini.columns(feature)) for name, feature in features.items()}

    def columns(self, *features: Feature) -> list[int]:
        """The positions of these features' scores."""
        return [position for feature in features for position in self._columns[feature.name]]

    def first(self, feature: Feature) -> int:
        return self.columns(feature)[0]

    def positions(self, names: Sequence[str]) -> list[int]:
        """Of n-best columns."""
        return [self._positions[name] for name in names]

    def scoring(
        self, search: Search, language_models: _core.LanguageModels, reordering: _core.ReorderingTable | None = None
    ) -> _core.Scoring:
        """Under the search's weights and network. A column that `search` does not weigh keeps the ini's weight."""
        # The search always counts the first four; those that the file leaves out go to the spare position.
        spare = len(self._weights)
        columns = _core.Columns(
            word_penalty=self._position_of("WordPenalty", spare),
            phrase_penalty=self._position_of("PhrasePenalty", spare),
            unknown=self._position_of("UnknownWordPenalty", spare),
            distortion=self._position_of("Distortion", spare),
            reordering=self._position_of("LexicalReordering", -1),
            language_models=[self.first(feature) for feature in self._ini.features if feature.kind == "KENLM"],
        )
        by_name = {**self._weights, **search.weights}
        weights = [*by_name.values(), 0.0]
        network = self._network(search.network, tuple(search.weights), weights) if search.network else None
        return _core.Scoring(language_models, reordering, network, columns, weights, search.whole_sentence)

    def _position_of(self, kind: str, default: int) -> int:
        return next((self.first(feature) for feature in self._ini.features if feature.kind == kind), default)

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
