// Finds the training sentences that need the fewest changes of words to become an input.
#pragma once

#include "index/index.h"

struct NearSentence {
  int32_t row;
  int32_t edits;  // words inserted, deleted or replaced
};

// Up to `most` sentences whose match rate, 1 - edits / the longer one's length, is at least `least_rate`. The best
// come first, and of equals the latest. A sentence that shares only very common phrases with the input may be missed.
std::vector<NearSentence> near_sentences(const Index& index, const std::vector<std::string>& tokens, float least_rate,
                                         size_t most);
