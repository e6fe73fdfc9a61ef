// Nearly as exact as the standard library's, and branch-free, so that loops over them are vectorised.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

[[gnu::always_inline]] inline float quick_exp(float x) {
  constexpr float kRounder = 12582912;  // 1.5 x 2^23: adding it leaves the nearest whole number in the low bits
  x = std::min(std::max(x, -60.f), 60.f);
  float rounded = x * 1.44269504f + kRounder, r = x - (rounded - kRounder) * 0.69314718f;
  float series = 1 + r * (1 + r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720))))));
  return std::bit_cast<float>(std::bit_cast<uint32_t>(series) + (std::bit_cast<uint32_t>(rounded) << 23));
}
[[gnu::always_inline]] inline float quick_sigmoid(float x) { return 1 / (1 + quick_exp(-x)); }
[[gnu::always_inline]] inline float quick_tanh(float x) { return 2 * quick_sigmoid(2 * x) - 1; }
