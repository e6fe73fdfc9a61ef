// A map to ids by open addressing. std::unordered_map allocates for each key, which took most of a short list's time.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

using Id = uint32_t;
constexpr Id kUnknown = 0;

template <class Key>
class IdMap {
 public:
  Id find(Key key) const { return slots_[place_of(key)].id; }

  // `key` must be new.
  void insert(Key key, Id id) {
    if (2 * ++size_ > slots_.size()) grow();
    slots_[place_of(key)] = {key, id};
  }

 private:
  struct Slot {
    Key key{};
    Id id = kUnknown;
  };

  size_t place_of(Key key) const {
    // std::hash leaves an integer as it is, so its bits are spread by Fibonacci hashing.
    size_t place = std::hash<Key>{}(key) * 0x9e3779b97f4a7c15ULL >> (64 - bits_);
    while (slots_[place].id != kUnknown && slots_[place].key != key) place = (place + 1) & (slots_.size() - 1);
    return place;
  }

  void grow() {
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(size_t{1} << ++bits_));
    for (const Slot& slot : old)
      if (slot.id != kUnknown) slots_[place_of(slot.key)] = slot;
  }

  int bits_ = 8;
  size_t size_ = 0;
  std::vector<Slot> slots_ = std::vector<Slot>(size_t{1} << bits_);
};
