// chrF (Popović 2015) as sacrebleu computes it by default. `word_orders` is 0, or 2 for chrF++.
#pragma once

#include <span>
#include <string>
#include <vector>

constexpr size_t kCharacterOrders = 6;
constexpr size_t kChrfCounts = 3;

// [hypotheses, references, kChrfCounts, orders]: the hypothesis's n-grams, the reference's, and their matches.
// The orders of characters come before those of words.
std::vector<float> chrf_counts(std::span<const std::string> hypotheses, std::span<const std::string> references,
                               size_t word_orders);

// From 0 to 1, with a row per hypothesis and a column per reference.
std::vector<float> pairwise_chrf(std::span<const std::string> hypotheses, std::span<const std::string> references,
                                 size_t word_orders);
