#include "common/suffixes.h"

#include <algorithm>
#include <numeric>

namespace {

// A position, with the word by which it is being sorted in the upper half.
using Keyed = uint64_t;

// For positions that agree in their first `known` words.
void sort_deeper(std::span<Keyed> run, Words tokens, int known, int depth) {
  if (run.size() < 2 || known == depth) return;
  for (Keyed& keyed : run) {
    uint32_t position = keyed;
    keyed = Keyed(tokens[position + known]) << 32 | position;
  }
  std::ranges::sort(run);
  for (size_t first = 0, last = 0; first < run.size(); first = last) {
    Keyed word = run[first] >> 32;
    while (last < run.size() && run[last] >> 32 == word) ++last;
    if (word) sort_deeper(run.subspan(first, last - first), tokens, known + 1, depth);
  }
}

}  // namespace

std::vector<uint32_t> sorted_suffixes(Words tokens, size_t vocabulary_size, int depth) {
  std::vector<size_t> ends(vocabulary_size + 1);  // at first, where each word's positions start
  for (int32_t word : tokens)
    if (word) ++ends[word + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<uint32_t> suffixes(ends.back());
  for (size_t position = 0; position < tokens.size(); ++position)
    if (tokens[position]) suffixes[ends[tokens[position]]++] = position;

  std::vector<Keyed> run;
  for (size_t word = 1; word < vocabulary_size; ++word) {
    auto first = suffixes.begin() + ends[word - 1];
    run.assign(first, suffixes.begin() + ends[word]);
    sort_deeper(run, tokens, 1, depth);
    std::ranges::copy(run, first);
  }
  return suffixes;
}
