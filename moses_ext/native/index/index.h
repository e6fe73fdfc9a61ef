// Finds a sentence's pairs: frequent source sides are stored finished, the others are extracted on demand.
#pragma once

#include "index/pair_scorer.h"
#include "tables/candidates.h"

struct Index {
  std::shared_ptr<PairScorer> scorer;
  std::shared_ptr<PairTable> stored;
  Column<uint32_t> suffixes;  // source positions, sorted by the ten words that start there
  Column<uint16_t> masks;     // see phrase_masks

  // A rule may cover up to `max_span` words of the input. The source sides of `known`, if given, are left out.
  Candidates lookup(const std::vector<std::string>& tokens, int max_span, const Candidates* known) const;
};
