// Binary searches in arrays that are larger than the processor's cache, where the waiting for memory is what costs.
#pragma once

#include <algorithm>
#include <span>

#include "common/hashing.h"

// As std::lower_bound for each key. The searches go in step and without branches, so they wait side by side.
template <class Value>
void lower_bounds(std::span<const Value> sorted, std::span<const Value> keys, std::span<uint32_t> places) {
  std::ranges::fill(places, 0);
  for (size_t left = sorted.size(); left; left /= 2) {
    const uint32_t step = left - left / 2;
    for (size_t i = 0; i < keys.size(); ++i) places[i] += step * (sorted[places[i] + step - 1] < keys[i]);
  }
}

// Hashes are spread evenly, so one look among sorted ones shows about where `key` belongs. There must be some.
inline int64_t guess_place(std::span<const Hash> hashes, Hash key) {
  const int64_t size = hashes.size(), even = scale_hash(key, size), seen = scale_hash(hashes[even], size);
  return std::clamp<int64_t>(even + (even - seen), 0, size - 1);
}

// The position of `key` among sorted hashes, or -1.
inline int64_t find_hash(std::span<const Hash> hashes, Hash key) {
  const int64_t size = hashes.size();
  if (!size) return -1;
  int64_t first = guess_place(hashes, key), last = first;
  for (int64_t step = 8; first > 0 && hashes[first] > key; step *= 2) first = std::max<int64_t>(first - step, 0);
  for (int64_t step = 8; last < size - 1 && hashes[last] < key; step *= 2) last = std::min(last + step, size - 1);
  const Hash* place = std::lower_bound(&hashes[first], &hashes[last], key);
  return *place == key ? place - hashes.data() : -1;
}
