// What other translations of a sentence tell a search: their n-grams' posteriors (Stahlberg et al. 2017).
#pragma once

#include "neural/weights.h"

class Guide {
 public:
  using History = std::array<int32_t, kHistory>;  // nearest first

  Guide(const std::vector<std::vector<int32_t>>& sentences, std::span<const float> probabilities);

  // Those that its n-grams end in.
  std::vector<int32_t> pieces() const;
  // For each piece that would complete some n-grams after `history`, the sum of their posteriors.
  std::vector<std::pair<int32_t, float>> bonuses(const History& history) const;

 private:
  struct Ngram {
    int32_t piece;
    History before;  // filled up with kAny
    auto operator<=>(const Ngram&) const = default;
  };
  static constexpr int32_t kAny = -1;

  std::vector<std::pair<Ngram, float>> posteriors_;  // in order
};
