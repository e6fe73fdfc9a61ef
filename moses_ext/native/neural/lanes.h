// Floats in vector registers.
#pragma once

#include <cstddef>

constexpr size_t kLanes = 16, kHalf = kLanes / 2;
using Floats = float __attribute__((vector_size(kHalf * sizeof(float))));

// kLanes floats at any address. An `aligned` attribute on Floats would not do: clang ignores it in a `using`, and GCC
// drops it from a `typedef` under `auto`.
struct [[gnu::packed, gnu::may_alias]] Halves {
  Floats low, high;
};

inline const Halves& halves_at(const float* values) { return *reinterpret_cast<const Halves*>(values); }
inline Halves& halves_at(float* values) { return *reinterpret_cast<Halves*>(values); }
