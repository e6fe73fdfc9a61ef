// Sentences as one array of word numbers. Words count from 1, and a 0 follows each sentence.
#pragma once

#include <cstdint>

#include "common/column.h"

using Words = std::span<const int32_t>;

struct NumberedText {
  Column<int32_t> tokens;
  Column<int64_t> starts;
  size_t vocabulary_size;  // with the 0

  size_t sentences() const { return starts.size() - 1; }
  Words operator[](size_t row) const { return tokens.slice(starts[row], starts[row + 1] - 1); }
};
