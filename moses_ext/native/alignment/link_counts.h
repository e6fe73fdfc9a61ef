// What the aligner's present links say of words, jumps and fertilities.
#pragma once

#include <algorithm>
#include <array>

#include "alignment/pair_counts.h"
#include "common/numbered_text.h"

// For each choosing word, the position that it has picked on the given side, from 1; 0 is none.
using Choices = std::span<const uint8_t>;

constexpr int kMostPositions = 256, kFertilities = 8;

struct LinkCounts {
  LinkCounts(size_t given_words, size_t choosing_words)
      : pairs(given_words, choosing_words), unlinked(choosing_words), links(given_words), fertilities(given_words) {}

  // `given` is 0 for no link.
  void add_link(int32_t given, int32_t choosing, int32_t change) {
    links[given] += change;
    if (given) pairs.add(given, choosing, change);
    else unlinked[choosing] += change;
  }
  // Counts a sentence's jumps and fertilities.
  void add_shape(Words given, Choices choices, int32_t change);

  PairCounts pairs;
  std::vector<int32_t> unlinked;                               // by choosing word
  std::vector<int32_t> links;                                  // by given word
  std::vector<std::array<int32_t, kFertilities>> fertilities;  // by given word
  std::array<int32_t, kFertilities> all_fertilities{};
  std::array<int32_t, 2 * kMostPositions + 1> jumps{};  // a jump of 0 is in the middle
};

inline int fertility_class(int links) { return std::min(links, kFertilities - 1); }
