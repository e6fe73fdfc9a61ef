// A rank and a number as one integer, which sorts like the pair and is compared without a branch.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

constexpr uint32_t kSignBit = 1u << 31;

inline uint64_t rank_key(float rank, uint32_t number) {
  uint32_t bits = std::bit_cast<uint32_t>(rank);
  return uint64_t{bits & kSignBit ? ~bits : bits | kSignBit} << 32 | number;
}
inline float rank_in(uint64_t key) {
  uint32_t bits = key >> 32;
  return std::bit_cast<float>(bits & kSignBit ? bits ^ kSignBit : ~bits);
}
inline uint32_t number_in(uint64_t key) { return static_cast<uint32_t>(key); }

// As std::pop_heap and pop_back, whose choice between two children is a branch that cannot be predicted.
inline uint64_t pop_largest(std::vector<uint64_t>& heap) {
  uint64_t largest = heap.front(), last = heap.back();
  size_t size = heap.size() - 1, hole = 0;
  for (size_t child = 1; child < size; child = 2 * hole + 1) {
    child += heap[child + 1] > heap[child];  // `last` still stands in for a missing second child
    heap[hole] = heap[child];
    hole = child;
  }
  for (; hole && heap[(hole - 1) / 2] < last; hole = (hole - 1) / 2) heap[hole] = heap[(hole - 1) / 2];
  heap[hole] = last;
  heap.pop_back();
  return largest;
}
