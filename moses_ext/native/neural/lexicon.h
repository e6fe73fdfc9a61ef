// Counts of aligned pieces. See neural/lexicon.py, which training uses.
#pragma once

#include "examples/retrieval.h"

// What ties one target piece to each source position.
struct Evidence {
  std::vector<float> translation;  // p(target piece | source piece)
  std::vector<float> aligned;      // a soft alignment, which sums to less than 1
};

struct PieceLexicon {
  Column<int64_t> pairs;  // sorted values of source * size + target
  Column<float> counts, source_counts, target_counts;

  size_t size() const { return source_counts.size(); }
  Evidence evidence(Pieces source, int32_t target) const;
  // Each translation of a source piece, with its probability.
  std::vector<std::pair<float, int32_t>> translations(int32_t source) const;
};

inline bool is_copy(int32_t source, int32_t target) { return source == target && source != kEdge; }
