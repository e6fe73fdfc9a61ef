// The words, pairs of words and runs of letters that texts hold, by keys that scorers store.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

enum class PatternKind { kWords, kPairs, kLetters };

// Text `rows[i]` holds the pattern `keys[columns[i]]`. Keys are distinct, and so are a text's patterns.
struct Patterns {
  std::vector<uint64_t> keys;
  std::vector<uint32_t> rows, columns;
};

Patterns find_patterns(std::span<const std::string> texts, PatternKind kind);
