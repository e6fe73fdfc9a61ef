// A word-aligned corpus as flat arrays, and the phrase pairs and rules that can be cut from it.
#pragma once

#include <array>

#include "tables/pair_table.h"

constexpr int kMaxPhraseLength = 10, kMaxRuleSymbols = 5, kMaxGaps = 2, kMinGapWords = 2;
constexpr int kMaxSentenceLength = 255;

// Half-open word spans on both sides of a sentence pair.
struct Box {
  uint8_t source_start, source_end, target_start, target_end;
  int source_length() const { return source_end - source_start; }
};

// One occurrence of a pair. Unused gaps are empty.
struct Occurrence {
  Hash source, target;
  uint32_t sentence;
  float count;
  Box box;
  std::array<Box, kMaxGaps> gaps;
};

struct Corpus {
  // Each sentence is followed by word 0, so that no phrase runs into the next sentence.
  Column<int32_t> source, target;
  Column<int64_t> source_starts, target_starts, link_starts;
  Column<Link> links;
  std::shared_ptr<Vocabulary> source_vocabulary, target_vocabulary;
  bool hierarchical = false, empty_targets = false;

  size_t sentences() const { return source_starts.size() - 1; }
  uint32_t sentence_at(int64_t position) const {
    return std::upper_bound(source_starts.begin(), source_starts.end(), position) - source_starts.begin() - 1;
  }
  // The same for many, whose pairs it also starts to load.
  std::vector<uint32_t> sentences_at(std::vector<int64_t> positions) const {
    std::vector<uint32_t> numbers(positions.size());
    for (int64_t& position : positions) ++position;  // its sentence is the first whose end reaches this
    lower_bounds<int64_t>(source_starts.slice(1, source_starts.size()), positions, numbers);
    for (uint32_t number : numbers) {
      __builtin_prefetch(target.data() + target_starts[number]);
      __builtin_prefetch(links.data() + link_starts[number]);
    }
    return numbers;
  }
};

class SentencePair {
 public:
  SentencePair(const Corpus& corpus, uint32_t number);

  // Whether the source span is the side of any phrase pair; if so, `box` is the smallest.
  bool smallest_box(int start, int end, Box& box) const;
  // Appends every pair or rule whose outer source span is [start, end), without hashes.
  void extract(int start, int end, std::vector<Occurrence>& out) const;

  // Call `visit(symbol, position)` for each word or gap of a side; a gap's position is its first word's.
  template <class Visit>
  void each_source(const Occurrence& pair, Visit visit) const {
    for (int i = pair.box.source_start, gap = 0; i < pair.box.source_end;) {
      bool at_gap = gap < kMaxGaps && pair.gaps[gap].source_length() && pair.gaps[gap].source_start == i;
      if (at_gap) {
        visit(gap_symbol(gap), i);
        i = pair.gaps[gap].source_end;
        ++gap;
      } else {
        visit(source[i], i);
        ++i;
      }
    }
  }
  template <class Visit>
  void each_target(const Occurrence& pair, Visit visit) const {
    for (int i = pair.box.target_start; i < pair.box.target_end;) {
      int gap = 0;
      while (gap < kMaxGaps && !(pair.gaps[gap].source_length() && pair.gaps[gap].target_start == i)) ++gap;
      if (gap < kMaxGaps) {
        visit(gap_symbol(gap), i);
        i = pair.gaps[gap].target_end;
      } else {
        visit(target[i], i);
        ++i;
      }
    }
  }
  Hash source_hash(const Occurrence& pair) const;
  // c(e) counts a target side whatever the order of its gaps; a pair is told apart by that order too.
  Hash target_hash(const Occurrence& pair, bool with_gap_order) const;
  // The sentence's corners count as links.
  bool linked(int source_position, int target_position) const;

  std::span<const int32_t> source, target;
  std::span<const Link> links;

 private:
  struct Reach {
    uint8_t first, end;  // of the linked words on the other side; `end` is 0 for an unaligned word
  };
  template <class Visit>
  void each_box(int start, int end, Box limits, Visit visit) const;
  void extract_rules(Box box, std::vector<Occurrence>& out) const;

  const Corpus& corpus_;
  uint32_t number_;
  std::array<Reach, kMaxSentenceLength> source_reach_, target_reach_;
};
