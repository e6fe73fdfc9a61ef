#include "pairwise_bleu.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "ngram_matcher.h"
#include "tokens.h"

namespace {

constexpr size_t kOrders = 4;

// Multiplies each reference's score by the hypothesis's four precisions against it.
WIDEST_VECTORS void apply_precisions(const Text& hypothesis, const NgramMatcher& matcher, std::span<int32_t> matches,
                                     std::span<float> scores) {
  for (size_t order = 0; order < kOrders; ++order) {
    int32_t smoothing = order == 0 ? 0 : 1;
    matcher.count(hypothesis, order, matches);
    float total = std::max<float>(hypothesis.ngrams(order) + smoothing, 1);
    for (size_t reference = 0; reference < scores.size(); ++reference)
      scores[reference] *= (matches[reference] + smoothing) / total;
  }
}

std::vector<float> brevity_penalties(size_t length, const std::vector<Text>& references) {
  std::vector<float> penalties;
  penalties.reserve(references.size());
  for (const Text& reference : references) {
    float ratio = reference.length / std::max<float>(length, 1);
    penalties.push_back(ratio > 1 ? std::exp(1 - ratio) : 1);
  }
  return penalties;
}

}  // namespace

std::vector<float> pairwise_bleu(std::span<const std::string> hypotheses, std::span<const std::string> references) {
  NgramMatcher matcher(references, split_tokens, kOrders);
  std::vector<float> table(hypotheses.size() * references.size(), 1);
  std::vector<int32_t> matches(references.size());
  std::unordered_map<size_t, std::vector<float>> penalties_by_length;
  for (size_t row = 0; row < hypotheses.size(); ++row) {
    const Text& hypothesis = matcher.encode(hypotheses[row], row);
    std::span<float> scores(table.data() + row * references.size(), references.size());
    apply_precisions(hypothesis, matcher, matches, scores);
    std::vector<float>& penalties = penalties_by_length[hypothesis.length];
    if (penalties.empty()) penalties = brevity_penalties(hypothesis.length, matcher.references());
    for (size_t reference = 0; reference < scores.size(); ++reference)
      scores[reference] = std::sqrt(std::sqrt(scores[reference])) * penalties[reference];
  }
  return table;
}
