#include "neural/guide.h"

#include <utility>

namespace {
constexpr float kLeastPosterior = 0.02;
}  // namespace

Guide::Guide(const std::vector<std::vector<int32_t>>& sentences, std::span<const float> probabilities) {
  struct Seen {
    Ngram ngram;
    float posterior;
    size_t last_sentence;
  };
  std::vector<Seen> seen;
  HashMap<size_t> places;
  auto count = [&](const Ngram& ngram, Hash key, size_t sentence) {
    auto [place, is_new] = places.insert(key, seen.size());
    if (is_new) seen.push_back({ngram, 0, SIZE_MAX});
    if (std::exchange(seen[place].last_sentence, sentence) != sentence)
      seen[place].posterior += probabilities[sentence];
  };
  for (size_t sentence = 0; sentence < sentences.size(); ++sentence) {
    std::vector<int32_t> closed{kEdge};
    closed.insert(closed.end(), sentences[sentence].begin(), sentences[sentence].end());
    closed.push_back(kEdge);
    for (size_t end = 1; end < closed.size(); ++end) {
      Ngram ngram{closed[end], {kAny, kAny, kAny}};
      Hash key = extend(kEmptyPhrase, ngram.piece);
      if (ngram.piece != kEdge) count(ngram, key, sentence);
      for (size_t back = 0; back < std::min(end, kHistory); ++back) {
        ngram.before[back] = closed[end - 1 - back];
        key = extend(key, ngram.before[back]);
        count(ngram, key, sentence);
      }
    }
  }
  for (const Seen& each : seen)
    if (each.posterior >= kLeastPosterior) posteriors_.emplace_back(each.ngram, each.posterior);
  std::ranges::sort(posteriors_);
}

std::vector<int32_t> Guide::pieces() const {
  std::vector<int32_t> pieces;
  for (const auto& [ngram, posterior] : posteriors_) pieces.push_back(ngram.piece);
  return pieces;
}

std::vector<std::pair<int32_t, float>> Guide::bonuses(const History& history) const {
  std::vector<std::pair<int32_t, float>> sums;
  for (const auto& [ngram, posterior] : posteriors_) {
    auto fits = [](int32_t wanted, int32_t there) { return wanted == kAny || wanted == there; };
    if (!std::ranges::equal(ngram.before, history, fits)) continue;
    if (sums.empty() || sums.back().first != ngram.piece) sums.emplace_back(ngram.piece, 0);
    sums.back().second += posterior;
  }
  return sums;
}
