#include "neural/weights.h"

#include <cmath>
#include <numeric>

Weights::Weights(StoredWeights stored, const std::vector<size_t>& band_sizes)
    : stored_(std::move(stored)), embeddings_(values("embeddings")) {
  width = embeddings_.size() / stored_.at("embeddings").rows;
  rightward = lstm("rightward");
  leftward = lstm("leftward");
  memory_norm = norm("memory_norm");
  keys = linear("keys");
  feedback = linear("feedback");
  decoder = lstm("decoder");
  state_norm = norm("state_norm");
  queries = linear("queries");
  trace_weights = linear("trace_weights");
  context = linear("context");
  forward_norm = norm("feed_forward.0");
  widening = linear("feed_forward.1");
  narrowing = linear("feed_forward.3");
  output_norm = norm("output_norm");
  gates = linear("gates");
  add_bands(band_sizes);
  if (!stored_.contains("reader.kind_keys")) return;
  reader = {values("reader.kind_keys"),      linear("reader.piece_keys"), linear("reader.origin_keys"),
            linear("reader.closeness_keys"), linear("reader.queries"),    linear("reader.cue_weights"),
            linear("reader.content"),        linear("reader.trust"),      linear("reader.gate_bias")};
}

// Empty for a bias that a layer lacks.
Values Weights::values(const std::string& name) const {
  auto found = stored_.find(name);
  return found == stored_.end() ? Values() : Values(found->second.values);
}

Matrix Weights::matrix(const std::string& weight, const std::string& bias) const {
  const auto& [entries, outputs] = stored_.at(weight);
  size_t inputs = entries.size() / outputs;
  const float* first = entries.data();
  return {outputs, inputs, [&](size_t output, size_t input) { return first[output * inputs + input]; }, values(bias)};
}

Lstm Weights::lstm(const std::string& name) const {
  return {matrix(name + ".weight_ih_l0", name + ".bias_ih_l0"), matrix(name + ".weight_hh_l0", name + ".bias_hh_l0")};
}

void Weights::add_bands(const std::vector<size_t>& sizes) {
  size_t head = sizes[0];
  Values of_bands = values("softmax.bands.weight"), piece_bias = values("softmax.bias");
  std::vector<float> bias(piece_bias.begin(), piece_bias.begin() + head);
  std::ranges::copy(values("softmax.bands.bias"), std::back_inserter(bias));
  auto weight = [&](size_t output, size_t input) {
    return output < head ? embedding(output)[input] : of_bands[(output - head) * width + input];
  };
  bands.push_back({0, head, Matrix(bias.size(), width, weight, bias)});
  for (size_t size : std::span(sizes).subspan(1)) {
    std::vector<int32_t> pieces(size);
    std::iota(pieces.begin(), pieces.end(), bands.back().first + bands.back().size);
    bands.push_back({size_t(pieces[0]), size, logits_of(pieces)});
  }
}

Matrix Weights::logits_of(Pieces pieces) const {
  Values all_bias = values("softmax.bias");
  std::vector<float> bias;
  for (int32_t piece : pieces) bias.push_back(all_bias[piece]);
  return {pieces.size(), width, [&](size_t output, size_t input) { return embedding(pieces[output])[input]; }, bias};
}

Rows Weights::embedded(Pieces pieces) const {
  Rows rows(pieces.size(), width);
  float scale = 0.5f * std::sqrt(float(width));
  for (size_t row = 0; row < pieces.size(); ++row)
    std::ranges::transform(embedding(pieces[row]), rows[row].begin(), [&](float value) { return scale * value; });
  return rows;
}

size_t Weights::band_of(int32_t piece) const {
  size_t band = 0;
  while (size_t(piece) >= bands[band].first + bands[band].size) ++band;
  return band;
}
