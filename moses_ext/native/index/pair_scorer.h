// Turns the occurrences of a source side into table entries with Moses's scores.
#pragma once

#include "index/corpus.h"

constexpr int kTranslationScores = 4;

// Word translation probabilities, with word 0 for NULL. Each source word's targets are sorted.
struct Lexicon {
  Column<int64_t> starts;
  Column<int32_t> targets;
  Column<float> target_given_source, source_given_target;

  size_t find(int32_t source, int32_t target) const {
    uint32_t place;
    lower_bounds<int32_t>(targets.slice(starts[source], starts[source + 1]), {&target, 1}, {&place, 1});
    return starts[source] + place;
  }
};

// Good-Turing treats a fractional count as the next whole number.
inline size_t count_class(double count) { return std::ceil(count - 1e-5); }

struct PairScorer {
  std::shared_ptr<Corpus> corpus;
  Lexicon lexicon;
  // c(e), in order of hash, for the targets that occur more than once.
  Column<Hash> target_hashes;
  Column<float> target_counts;
  std::vector<double> discounts;  // by count class; larger counts are left alone

  // By source side, then target side, then sentence.
  static void sort(std::vector<Occurrence>& occurrences);
  // Starts to load the counts of these occurrences' targets. GCC would drop a call that does no more than this.
  [[gnu::always_inline]] void prefetch_counts(std::span<const Occurrence> occurrences) const {
    constexpr int64_t kHashesInALine = 8, kReach = 2 * kHashesInALine;
    if (target_hashes.empty()) return;
    for (const Occurrence& pair : occurrences) {
      const int64_t guess = guess_place(target_hashes, pair.target), last = target_hashes.size() - 1;
      for (int64_t place = guess - kReach; place <= guess + kReach; place += kHashesInALine)
        __builtin_prefetch(&target_hashes[std::clamp<int64_t>(place, 0, last)]);
    }
  }
  // Appends one source side, given all its sorted occurrences; with a `limit`, only that many of its most frequent
  // pairs. Each pair's count class goes to `classes`, if given.
  void add_source(std::span<const Occurrence> occurrences, size_t limit, PairTable& table,
                  std::vector<uint8_t>* classes) const;

 private:
  void add_pair(std::span<const Occurrence> occurrences, double source_count, PairTable& table) const;
};

// Calls `visit` with each run of occurrences that agree in `key`.
template <class Visit>
void each_run(std::span<const Occurrence> occurrences, Hash Occurrence::* key, Visit visit) {
  for (size_t first = 0, last = 0; first < occurrences.size(); first = last) {
    while (last < occurrences.size() && occurrences[last].*key == occurrences[first].*key) ++last;
    visit(occurrences.subspan(first, last - first));
  }
}

inline double total_count(std::span<const Occurrence> occurrences) {
  double total = 0;
  for (const Occurrence& occurrence : occurrences) total += occurrence.count;
  return total;
}
