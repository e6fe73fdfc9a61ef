#include "alignment/pair_counts.h"

#include <algorithm>

namespace {
constexpr size_t kCommonWords = 1024;
}  // namespace

void Partners::add(int32_t word, int32_t change) {
  auto [first, second] = places_of(word);
  for (Bucket* bucket : {&buckets_[first], &buckets_[second]}) {
    for (int lane = 0; lane < kLanes; ++lane) {
      if (bucket->words[lane] != word || !bucket->counts[lane]) continue;
      bucket->counts[lane] += change;
      return;
    }
  }
  Bucket& emptier = buckets_[buckets_[first].used() <= buckets_[second].used() ? first : second];
  for (int lane = 0; lane < kLanes; ++lane) {
    if (emptier.counts[lane]) continue;
    emptier.words[lane] = word;
    emptier.counts[lane] = change;
    return;
  }
  rebuild(2 * buckets_.size());
  add(word, change);
}

void Partners::shrink() {
  size_t used = 0;
  for (const Bucket& bucket : buckets_) used += bucket.used();
  if (used + 1 < buckets_.size()) rebuild(used / 2 + 1);
}

void Partners::rebuild(size_t buckets) {
  std::vector<Bucket> old(buckets);
  old.swap(buckets_);
  for (const Bucket& bucket : old)
    for (int lane = 0; lane < kLanes; ++lane)
      if (bucket.counts[lane]) add(bucket.words[lane], bucket.counts[lane]);
}

PairCounts::PairCounts(size_t given_words, size_t choosing_words)
    : common_words_(std::min(kCommonWords, std::max(given_words, choosing_words))),
      of_common_(common_words_ * common_words_),
      of_given_(given_words),
      of_choosing_(choosing_words) {}

void PairCounts::add(int32_t given, int32_t choosing, int32_t change) {
  if (std::max(given, choosing) < common_words_) of_common_[choosing * common_words_ + given] += change;
  else if (given <= choosing) of_choosing_[choosing].add(given, change);
  else of_given_[given].add(choosing, change);
}

void PairCounts::look_up(std::span<const PlacedWord> sorted, int32_t choosing, float* counts) const {
  auto next = sorted.begin();
  if (choosing < common_words_) {
    const int32_t* row = &of_common_[choosing * common_words_];
    for (; next != sorted.end() && next->word < common_words_; ++next) counts[next->position] = row[next->word];
  } else {
    const Partners& partners = of_choosing_[choosing];
    for (; next != sorted.end() && next->word <= choosing; ++next) counts[next->position] = partners.count(next->word);
  }
  for (; next != sorted.end(); ++next) counts[next->position] = of_given_[next->word].count(choosing);
}

void PairCounts::shrink() {
  for (auto* side : {&of_given_, &of_choosing_})
    for (Partners& partners : *side) partners.shrink();
}
