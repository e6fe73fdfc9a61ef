// A trained network, laid out for translating. neural/network.py defines it, and names its layers.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/column.h"
#include "examples/retrieval.h"
#include "neural/layers.h"

constexpr size_t kHeads = 2, kKeyWidth = 64, kJump = 3, kHistory = 3;

struct StoredWeight {
  Column<float> values;
  size_t rows;
};
using StoredWeights = std::map<std::string, StoredWeight>;

// The adaptive softmax: its first band is the head, which also has an output for each later band.
struct Band {
  size_t first, size;
  Matrix logits;
};

struct ExampleWeights {
  Values kind_keys;
  Matrix piece_keys, origin_keys, closeness_keys, queries, cue_weights, content, trust, gate_bias;
};

class Weights {
 public:
  // The shapes must fit together.
  Weights(StoredWeights stored, const std::vector<size_t>& band_sizes);

  Values embedding(int32_t piece) const { return embeddings_.subspan(piece * width, width); }
  // As the layers read them.
  Rows embedded(Pieces pieces) const;
  // For some pieces of the softmax.
  Matrix logits_of(Pieces pieces) const;
  size_t band_of(int32_t piece) const;

  size_t width;
  Lstm rightward, leftward, decoder;
  LayerNorm memory_norm, state_norm, forward_norm, output_norm;
  Matrix keys, feedback, queries, trace_weights, context, widening, narrowing, gates;
  std::vector<Band> bands;
  std::optional<ExampleWeights> reader;

 private:
  Values values(const std::string& name) const;
  Matrix matrix(const std::string& weight, const std::string& bias) const;
  Matrix linear(const std::string& name) const { return matrix(name + ".weight", name + ".bias"); }
  LayerNorm norm(const std::string& name) const { return {values(name + ".weight"), values(name + ".bias")}; }
  Lstm lstm(const std::string& name) const;
  void add_bands(const std::vector<size_t>& sizes);

  StoredWeights stored_;
  Values embeddings_;
};
