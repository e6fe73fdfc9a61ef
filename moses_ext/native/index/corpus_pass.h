// What needs the whole corpus. Each call streams over it and keeps one part of the hash range,
// which bounds memory and lets threads share the work; the parts in order give the same result however many there are.
#pragma once

#include "index/pair_scorer.h"

// Per source position, bit k says that the k + 1 words from there are the side of a phrase pair.
std::vector<uint16_t> phrase_masks(const Corpus& corpus);
// From a sample of the sentences.
size_t estimate_occurrences(const Corpus& corpus);

struct TargetCounts {
  std::vector<Hash> hashes;
  std::vector<float> counts;
};
// c(e) for the target sides that occur more than once, in order of hash.
TargetCounts count_targets(const Corpus& corpus, size_t part, size_t parts);

struct SourceSummary {
  std::shared_ptr<PairTable> table;     // the source sides with at least `min_occurrences` occurrences
  std::vector<uint8_t> classes;         // the count class of each pair in `table`
  std::vector<int64_t> pairs_by_class;  // over all pairs, for Good-Turing
};
SourceSummary summarise_sources(const PairScorer& scorer, size_t part, size_t parts, size_t min_occurrences,
                                size_t limit);
