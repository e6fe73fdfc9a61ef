// Clipped n-gram matches of a text against many references at once. A unit is a word or a character.
//
// A text is taken as a set of occurrences: "the first `a b`", "the second `a b`". The clipped matches of two texts
// are then the occurrences that they share, and an inverted index counts those for all references together.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "id_map.h"

using Units = std::vector<std::string_view>;
using Splitter = Units (*)(std::string_view);

struct Text {
  size_t length = 0;
  std::vector<std::vector<Id>> occurrences;  // by order, from 0

  size_t ngrams(size_t order) const { return length > order ? length - order : 0; }
};

// Numbers the occurrences of the references. An n-gram's id is that of its first occurrence.
class Numbering {
 public:
  // Unless `adding`, leaves out the occurrences that no earlier text has.
  Text encode(const Units& units, size_t orders, bool adding);
  size_t size() const { return counts_.size(); }

 private:
  std::vector<Id> occurrences_of(std::span<const Id> ngrams, bool adding);
  template <class Key>
  Id id_of(IdMap<Key>& ids, Key key, bool adding);

  IdMap<std::string_view> units_;
  IdMap<uint64_t> extensions_;          // by (n-gram, next unit)
  IdMap<uint64_t> repeats_;             // by (n-gram, number of earlier occurrences)
  std::vector<uint32_t> counts_ = {0};  // by id, in the text being encoded
};

// `references` must outlive it. Memory is linear in their units.
class NgramMatcher {
 public:
  NgramMatcher(std::span<const std::string> references, Splitter split, size_t orders);

  const std::vector<Text>& references() const { return encoded_; }
  // Valid until the next call. A list is usually compared with its own head, which `row` saves encoding twice.
  const Text& encode(const std::string& hypothesis, size_t row);
  // Sets each reference's matches of the n-grams of one order.
  void count(const Text& hypothesis, size_t order, std::span<int32_t> matches) const;

 private:
  // A rare occurrence lists its references. A common one has a row of 0 and 1, which is added in vector registers.
  // One that all references have needs neither.
  enum class Layout { kList, kRow, kEverywhere };
  struct Span {
    size_t start = 0, size = 0;
    Layout layout = Layout::kList;
  };

  void build_index();

  std::span<const std::string> references_;
  Splitter split_;
  size_t orders_;
  Numbering numbering_;
  std::vector<Text> encoded_;
  Text hypothesis_;
  std::vector<Span> spans_;  // by occurrence
  std::vector<uint8_t> rows_;
  std::vector<uint32_t> lists_;
};
