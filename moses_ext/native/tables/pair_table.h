// Phrase pairs or rules, grouped by source side, as flat columns that can be memory-mapped.
#pragma once

#include <cmath>
#include <cstdlib>
#include <mutex>

#include "common/column.h"
#include "common/searching.h"
#include "common/vocabulary.h"

// A pair's reordering scores: one for each orientation towards the phrase before it, and from kForward on, the next.
enum Orientation { kMonotone, kSwap, kDiscontinuous };
constexpr int kForward = 3, kReorderingScores = 6;

// Moses floors every table score at -100.
inline float table_score(double probability) { return std::max(std::log(probability), -100.0); }

// On either side, the k-th gap of the source is written -1 - k.
inline bool is_gap(int32_t symbol) { return symbol < 0; }
inline int gap_number(int32_t symbol) { return -1 - symbol; }
inline int32_t gap_symbol(int number) { return -1 - number; }

struct Link {
  uint8_t source, target;
};

struct PairTable {
  PairTable(std::shared_ptr<Vocabulary> target_vocabulary, size_t width)
      : vocabulary(std::move(target_vocabulary)), width(width) {}

  std::shared_ptr<Vocabulary> vocabulary;
  size_t width;  // scores per pair

  // Per source side, in order of hash. Only the corpus index fills `source_words`.
  Column<Hash> source_hashes;
  Column<int64_t> pair_starts{{0}}, source_starts{{0}};
  Column<int32_t> source_words;
  // Per pair. Scores are natural logs. Reordering scores and occurrences may be absent.
  Column<int64_t> target_starts{{0}}, link_starts{{0}}, occurrence_starts{{0}};
  Column<int32_t> target_words;
  Column<Link> links;
  Column<float> scores, reordering;
  // The training sentences in which a pair occurs, in order, and its count in each.
  Column<uint32_t> occurrence_sentences;
  Column<float> occurrence_counts;

  size_t pairs() const { return target_starts.size() - 1; }
  std::span<const int32_t> target(size_t pair) const {
    return target_words.slice(target_starts[pair], target_starts[pair + 1]);
  }
  std::span<const Link> links_of(size_t pair) const { return links.slice(link_starts[pair], link_starts[pair + 1]); }
  std::span<const float> scores_of(size_t pair) const { return scores.slice(pair * width, (pair + 1) * width); }
  std::span<const float> reordering_of(size_t pair) const {
    if (reordering.empty()) return {};
    return reordering.slice(pair * kReorderingScores, (pair + 1) * kReorderingScores);
  }
  Hash target_hash(size_t pair) const {
    Hash hash = kEmptyPhrase;
    for (int32_t word : target(pair))
      hash = extend(hash, is_gap(word) ? kGap + gap_number(word) : vocabulary->hash(word));
    return hash;
  }
  // The number of the source side with this hash, or -1.
  int64_t find(Hash source) const { return find_hash(source_hashes, source); }

  // Close the pair, or the source side, whose columns have just been appended.
  void end_pair() {
    target_starts.push_back(target_words.size());
    link_starts.push_back(links.size());
    occurrence_starts.push_back(occurrence_sentences.size());
  }
  void end_source(Hash source) {
    source_hashes.push_back(source);
    source_starts.push_back(source_words.size());
    pair_starts.push_back(pairs());
  }
  void copy_pair(const PairTable& from, size_t pair) {
    target_words.append(from.target(pair));
    links.append(from.links_of(pair));
    scores.append(from.scores_of(pair));
    reordering.append(from.reordering_of(pair));
    end_pair();
  }

  // Room for `count` zeroed floats per pair, which the first `owner` to ask keeps; others get null.
  // Pruning needs every target's language-model score, and computes each only once this way.
  float* memo(uint64_t owner, size_t count) const {
    std::call_once(memo_once_, [&] {
      memo_owner_ = owner;
      memo_.reset(static_cast<float*>(std::calloc(pairs() * count + 1, sizeof(float))));
    });
    return owner == memo_owner_ ? memo_.get() : nullptr;
  }

 private:
  struct Free {
    void operator()(float* values) const { std::free(values); }
  };
  mutable std::once_flag memo_once_;
  mutable uint64_t memo_owner_ = 0;
  mutable std::unique_ptr<float, Free> memo_;
};
