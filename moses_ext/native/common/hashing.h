// Words and phrases are known by 64-bit hashes, so tables with different vocabularies need no shared ids.
// Models store what `extend` and `hash_word` give: changing either changes the model format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

using Hash = uint64_t;

constexpr Hash kEmptyPhrase = 0x243f6a8885a308d3ULL;
constexpr Hash kGap = 0x13198a2e03707344ULL;

// It adds its arguments, so they must not be able to trade values. For two hashes of one kind, use `ordered_key`.
inline Hash extend(Hash phrase, uint64_t symbol) {
  Hash h = (phrase + symbol) * 0x9e3779b97f4a7c15ULL;
  h = (h ^ (h >> 32)) * 0xd6e8feb86659fd93ULL;
  return h ^ (h >> 29);
}

inline Hash ordered_key(uint64_t first, uint64_t second) { return extend(extend(kEmptyPhrase, first), second); }

inline Hash hash_word(std::string_view word) {
  Hash h = 0xcbf29ce484222325ULL;
  for (unsigned char byte : word) h = (h ^ byte) * 0x100000001b3ULL;
  return extend(h, word.size());
}

// Maps hashes evenly and in order onto [0, count).
inline size_t scale_hash(Hash hash, size_t count) { return (static_cast<__uint128_t>(hash) * count) >> 64; }

// Open addressing from well-mixed hashes to small values. Clearing costs no more than filling did.
template <class Value>
class HashMap {
 public:
  const Value* find(Hash key) const {
    const Slot& slot = slots_[locate(key | 1)];
    return slot.key ? &slot.value : nullptr;
  }
  Value* find(Hash key) { return const_cast<Value*>(std::as_const(*this).find(key)); }
  void prefetch(Hash key) const { __builtin_prefetch(&slots_[scale_hash(key | 1, slots_.size())]); }
  // Returns the stored value, and whether `value` was new.
  std::pair<Value&, bool> insert(Hash key, Value value = {}) {
    if (2 * size_ >= slots_.size()) rehash(2 * slots_.size());
    Slot& slot = slots_[locate(key | 1)];
    if (slot.key) return {slot.value, false};
    ++size_;
    slot = {key | 1, value};
    return {slot.value, true};
  }
  void reserve(size_t count) {
    if (2 * count > slots_.size()) rehash(2 * count + 2);
  }
  void clear() {
    slots_.assign(std::max<size_t>(16, std::min(slots_.size(), 4 * size_)), Slot{});
    size_ = 0;
  }
  size_t size() const { return size_; }

 private:
  struct Slot {
    Hash key = 0;
    Value value{};
  };
  size_t locate(Hash key) const {
    size_t i = scale_hash(key, slots_.size());
    while (slots_[i].key && slots_[i].key != key) i = i + 1 == slots_.size() ? 0 : i + 1;
    return i;
  }
  void rehash(size_t capacity) {
    std::vector<Slot> old(capacity);
    old.swap(slots_);
    for (const Slot& slot : old)
      if (slot.key) slots_[locate(slot.key)] = slot;
  }
  std::vector<Slot> slots_{16};
  size_t size_ = 0;
};
