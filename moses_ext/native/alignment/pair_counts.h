// How often each given word is linked to each choosing word. Looking these up is most of the aligner's work.
#pragma once

#include <algorithm>
#include <array>

#include "common/numbered_text.h"

// One word's counts with other words. Each of those has two buckets to choose from, and a look-up reads both without a
// branch, which could not be predicted.
class Partners {
 public:
  int32_t count(int32_t word) const {
    auto [first, second] = places_of(word);
    Lanes found = buckets_[first].counts_of(word) | buckets_[second].counts_of(word);
    return found[0] | found[1] | found[2] | found[3];
  }
  [[gnu::always_inline]] void prefetch() const {
    constexpr size_t kMostBuckets = 16, kInALine = 2;
    for (size_t i = 0; i < std::min(buckets_.size(), kMostBuckets); i += kInALine) __builtin_prefetch(&buckets_[i]);
  }
  void add(int32_t word, int32_t change);
  // Gives up the room of the words whose count has fallen to 0.
  void shrink();

 private:
  static constexpr int kLanes = 4;
  using Lanes = int32_t __attribute__((vector_size(kLanes * sizeof(int32_t))));
  // A lane with a count of 0 is free.
  struct alignas(2 * sizeof(Lanes)) Bucket {
    Lanes words{}, counts{};
    Lanes counts_of(int32_t word) const { return (words == word) & counts; }
    int used() const { return !!counts[0] + !!counts[1] + !!counts[2] + !!counts[3]; }
  };
  std::array<size_t, 2> places_of(int32_t word) const {
    uint64_t hash = word * 0x9e3779b97f4a7c15ULL, size = buckets_.size();
    return {(hash >> 32) * size >> 32, (hash & 0xffffffff) * size >> 32};
  }
  void rebuild(size_t buckets);

  std::vector<Bucket> buckets_{1};
};

// A sentence's word, with its position counted from 0.
struct PlacedWord {
  int32_t word;
  uint32_t position;
  auto operator<=>(const PlacedWord&) const = default;
};

// It is quickest if words are numbered by falling frequency. Two common words then have a cell in a matrix, and any
// other pair is kept by its rarer word, whose few partners share cache lines.
class PairCounts {
 public:
  PairCounts(size_t given_words, size_t choosing_words);

  void add(int32_t given, int32_t choosing, int32_t change);
  // Writes the count of `choosing` with each of the `sorted` words at that word's position in `counts`.
  void look_up(std::span<const PlacedWord> sorted, int32_t choosing, float* counts) const;
  void shrink();

  // What a sentence pair will need is loaded in two steps: where its rare words' counts are, and then those.
  [[gnu::always_inline]] void prefetch_places(Words given, Words choosing) const {
    for (int32_t word : given) __builtin_prefetch(&of_given_[word]);
    for (int32_t word : choosing) __builtin_prefetch(&of_choosing_[word]);
  }
  [[gnu::always_inline]] void prefetch_counts(Words given, Words choosing) const {
    for (int32_t word : given) of_given_[word].prefetch();
    for (int32_t word : choosing) of_choosing_[word].prefetch();
  }

 private:
  int32_t common_words_;
  std::vector<int32_t> of_common_;  // [choosing, given]
  std::vector<Partners> of_given_, of_choosing_;
};
