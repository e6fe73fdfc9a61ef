// The lexicalised reordering model in a phrase-based search: what a pair costs there, and what a hypothesis still owes.
// Without the latter, hypotheses that have put off their jumps would crowd out those that have paid for them.
#pragma once

#include <array>
#include <bit>
#include <limits>

#include "tables/pair_table.h"

// One pair's weighted scores; all 0 for a pair without any.
struct OrderScores {
  OrderScores() = default;
  OrderScores(const float* log_probabilities, const float* weights) {
    for (int i = 0; i < kReorderingScores; ++i) {
      weighted[i] = weights[i] * log_probabilities[i];
      (i < kForward ? usual_before : usual_after) += std::exp(log_probabilities[i]) * weighted[i];
      if (i >= kForward) forward_key = extend(forward_key, std::bit_cast<uint32_t>(log_probabilities[i]));
    }
  }

  std::array<float, kReorderingScores> weighted{};
  float usual_before = 0, usual_after = 0;  // what the pair's own probabilities let one expect
  Hash forward_key = 0;                     // equal for pairs that treat the next phrase alike
};

// The orientations that are open to the next phrase, beside a jump.
struct Openings {
  bool monotone, swap;
};

// For one sentence, whose estimates for uncovered spans hold each pair's usual scores.
class OrderOutlook {
 public:
  // Counts a pair towards the sentence's typical scores, with the given share.
  void include(const OrderScores& pair, float share) {
    for (int i = 0; i < kReorderingScores; ++i)
      above_usual_[i] += share * (pair.weighted[i] - (i < kForward ? pair.usual_before : pair.usual_after));
  }
  // Of the best step from `last` to a next phrase.
  float next_step(const OrderScores& last, Openings open) const {
    constexpr float kClosed = -std::numeric_limits<float>::infinity();
    auto step = [&](Orientation orientation) {
      return last.weighted[kForward + orientation] + above_usual_[orientation];
    };
    return std::max(
        {open.monotone ? step(kMonotone) : kClosed, open.swap ? step(kSwap) : kClosed, step(kDiscontinuous)});
  }
  // After the next step, each other run of uncovered words can only be reached by a jump.
  float later_jumps(int runs) const {
    return kShareOfAJump * (runs - 1) * (above_usual_[kDiscontinuous] + above_usual_[kForward + kDiscontinuous]);
  }

 private:
  static constexpr float kShareOfAJump = 0.8;  // the search finds pairs that jump more cheaply than the typical one

  std::array<float, kReorderingScores> above_usual_{};
};
