// The hypotheses that survived a search, with those recombined into them, and the n best derivations through them.
#pragma once

#include "search/scoring.h"

constexpr uint32_t kNoNode = 0xffffffff;

struct Edge {
  const Option* option;  // null: the edge only passes its tail on
  std::array<uint32_t, 2> tails;
  uint16_t start, end;  // source words
  float loss;           // how far the hypothesis ranked below the best of its node
};

// A pair or rule in a derivation, with the half-open spans that it covers.
struct Step {
  int32_t entry, source_start, source_end, target_start, target_end, table, row;
};

struct Nbest {
  std::vector<std::string> texts;
  std::vector<float> features;  // entries x width
  std::vector<double> totals;
  std::vector<Step> steps;
};

struct Forest {
  // In phrase-based search an option follows its one tail; in chart search the tails fill its gaps.
  explicit Forest(bool phrase_based) : phrase_based(phrase_based) {}

  // Closes the node whose edges, best first, have just been appended.
  uint32_t end_node() {
    edge_starts.push_back(edges.size());
    return edge_starts.size() - 2;
  }
  // The best derivations of the last node, with exact feature values and totals.
  Nbest best(const Scoring& scoring, const SearchSettings& settings) const;

  bool phrase_based;
  std::vector<Edge> edges;
  std::vector<uint32_t> edge_starts{0};
};

// Before the first phrase, the previous span is [-1, 0).
inline Orientation orientation_of(int previous_start, int previous_end, int start, int end) {
  if (start == previous_end) return kMonotone;
  return end == previous_start ? kSwap : kDiscontinuous;
}
