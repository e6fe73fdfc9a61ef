// Cosines with vectors that are stored as a byte for each value. The sums are of integers, and so exact.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// `query` holds small whole numbers, as many as each row of `codes`. `scales` lead from a row's product to its cosine.
void coded_cosines(std::span<const float> query, const int8_t* codes, const float* scales,
                   std::span<const uint32_t> ids, float* out);
