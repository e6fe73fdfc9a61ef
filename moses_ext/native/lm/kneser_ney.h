// Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), number for number as `lmplz` does it.
#pragma once

#include "common/numbered_text.h"
#include "lm/language_model.h"

struct Estimate {
  std::shared_ptr<LanguageModel> model;
  std::vector<int> guessed_lengths;  // whose discounts there was too little text to estimate
};

// `vocabulary` has <unk>, <s> and </s>, and then the text's words. An n-gram of more than `longest_unpruned` words is
// left out if it occurs only once.
Estimate estimate_kneser_ney(const NumberedText& text, std::shared_ptr<Vocabulary> vocabulary, int order,
                             int longest_unpruned);
