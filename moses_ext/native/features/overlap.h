// The n-grams that hypotheses share with a few weighted sentences.
#pragma once

#include <string>
#include <vector>

// hypotheses x orders: for each n-gram length from 1 to `orders`, the sum over a hypothesis's distinct n-grams of the
// weights of the sentences that contain them. Texts are words between spaces.
std::vector<float> ngram_overlap(const std::vector<std::string>& sentences, const std::vector<double>& weights,
                                 const std::vector<std::string>& hypotheses, size_t orders);
