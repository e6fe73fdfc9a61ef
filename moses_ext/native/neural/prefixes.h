// The prefixes of a sentence's translations, each computed once by every network of an ensemble.
#pragma once

#include <deque>

#include "neural/reading.h"

constexpr float kLeastProbability = 1e-30;

struct Ensemble {
  std::vector<std::shared_ptr<Weights>> members;
  PieceLexicon lexicon;
};

// What all translations of a sentence are conditioned on.
struct Input {
  std::shared_ptr<const Ensemble> ensemble;
  std::vector<int32_t> source;  // closed by kEdge
  std::vector<ExamplePiece> examples;
};

struct Prefix {
  const Prefix* parent;
  Trace trace;
  std::vector<Prefix*> children = {};
  // Once it is computed: the predictions of each member, and its row in them.
  const std::vector<Predictions>* predictions = nullptr;
  size_t row = 0;

  int32_t piece() const { return trace.history[0]; }
};

class Prefixes {
 public:
  explicit Prefixes(Input input);
  Prefixes(const Prefixes&) = delete;

  Prefix& empty() { return all_.front(); }
  Prefix& extend(Prefix& prefix, int32_t piece);
  // Computes those that `extend` has made since the last call, and returns them in the order of their rows.
  // Their parents must have been computed.
  std::vector<const Prefix*> compute();
  const Evidence& evidence(int32_t piece);
  const Input& input() const { return input_; }

 private:
  Input input_;
  std::vector<Reading> readings_;
  std::unordered_map<int32_t, Evidence> evidence_;
  std::deque<Prefix> all_;
  std::deque<std::vector<Predictions>> predictions_;
  size_t computed_ = 0;
};
