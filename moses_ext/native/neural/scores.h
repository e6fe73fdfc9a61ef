// Exact scores for a list of translations, with each distinct prefix computed once.
#pragma once

#include "neural/prefixes.h"

// Each sentence's log probability, as the mean of the members'.
std::vector<float> score_sentences(Input input, const std::vector<std::vector<int32_t>>& sentences);
