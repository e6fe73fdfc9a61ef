// A suffix array that is sorted only as deep as phrases and n-grams reach.
#pragma once

#include "common/numbered_text.h"

// The positions of the words of `tokens`, in the order of the `depth` words that start there. A 0 ends a sentence, and
// the comparison; `tokens` ends with one. Ties are in the order of the text.
std::vector<uint32_t> sorted_suffixes(Words tokens, size_t vocabulary_size, int depth);
