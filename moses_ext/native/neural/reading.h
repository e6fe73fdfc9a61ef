// One network that has read a sentence, and predicts what follows prefixes of its translation.
#pragma once

#include <unordered_map>

#include "examples/excerpts.h"
#include "neural/lexicon.h"
#include "neural/weights.h"

// The end of a prefix, as far as it does not depend on a network.
struct Trace {
  std::array<int32_t, kHistory> history;  // its last pieces, nearest first
  const Evidence* evidence;               // of the last
  std::vector<float> coverage, last_aligned;

  Trace followed_by(int32_t piece, const Evidence& of_piece) const;
};

// The shares of a piece's probability.
enum Gate { kGenerated, kTranslated, kCopied, kFromExample };

// A row for each of some prefixes.
struct Predictions {
  Rows states, cells;  // the decoder's
  Rows hidden;
  Rows pointer, example_pointer;  // attention to the source, and to the examples' pieces
  Rows shares;                    // by Gate
};

class Reading {
 public:
  // `examples` is empty for a network that reads none.
  Reading(const Weights& weights, Pieces source, std::span<const ExamplePiece> examples);

  // `states` and `cells` are those of the prefixes without their last pieces.
  Predictions predict(std::span<const Trace* const> traces, Rows states, Rows cells);
  const Weights& weights() const { return weights_; }

 private:
  void remember_examples(const Rows& source_states);
  Rows input_gates(std::span<const Trace* const> traces);
  Rows attend_to_source(std::span<const Trace* const> traces, const Rows& states, Rows& pointer) const;
  Rows attend_to_examples(std::span<const Trace* const> traces, const Rows& states, Predictions& predictions) const;

  const Weights& weights_;
  size_t length_;
  std::span<const ExamplePiece> examples_;
  std::array<Matrix, kHeads> keys_;
  Matrix values_, feedback_, example_keys_, example_values_;
  std::unordered_map<int32_t, std::vector<float>> input_gates_;  // by piece
};
