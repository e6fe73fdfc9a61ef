#pragma once

#include <span>
#include <string>
#include <vector>

// BLEU+1 (Lin and Och 2004) from 0 to 1, with a row per hypothesis and a column per reference.
// Beside the result, memory is linear in the references' tokens.
std::vector<float> pairwise_bleu(std::span<const std::string> hypotheses, std::span<const std::string> references);
