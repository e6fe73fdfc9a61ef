// What Moses's XML input says of a sentence: translations for spans, and walls and zones that limit reordering.
#pragma once

#include <bitset>

#include "search/scoring.h"

constexpr int kMaxInputLength = 512;
using Coverage = std::bitset<kMaxInputLength>;

// All spans are half-open.
struct GivenTranslation {
  int start, end;
  std::vector<std::string> words;
  float score;  // for each of `Constraints::columns`
};

// Which of the tables' pairs may still touch a span that has a given translation.
enum class Rivals { kAll, kNone, kAgreeing };

class Constraints {
 public:
  // A wall stands before the word with its number.
  Constraints(std::vector<GivenTranslation> given, std::vector<int> columns, Rivals rivals,
              const std::vector<int>& walls, const std::vector<std::pair<int, int>>& zones);

  bool fits(int length, int max_span, size_t width) const;
  bool admits(const Option& pair, int start, int end) const;
  bool limits_reordering() const { return walls_.any() || !zones_.empty(); }
  // Whether the span may be translated next.
  bool may_follow(const Coverage& covered, int first_gap, int start, int end, int distortion_limit) const;

  const std::vector<GivenTranslation> given;
  const std::vector<int> columns;

 private:
  // Once it is entered, it is finished before any word outside it. Its walls bind only its own words.
  struct Zone {
    int start, end;
    Coverage walls;
  };
  bool zone_allows(const Zone& zone, const Coverage& covered, int start, int end, bool dead_end) const;

  Rivals rivals_;
  Coverage walls_;
  std::vector<Zone> zones_;
};
