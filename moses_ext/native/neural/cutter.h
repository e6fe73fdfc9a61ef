// Byte-pair encoding that skips merges at random (Provilkov et al. 2020).
// sentencepiece can do so too, but it draws other cuts in each process, whatever its seed.
#pragma once

#include <queue>
#include <random>

#include "examples/retrieval.h"

struct Merge {
  int32_t left, right, whole;
};

// Of two merges, the one with the lower `whole` comes first, and then the one further left.
class RandomCutter {
 public:
  RandomCutter(std::span<const Merge> merges, double dropout, uint64_t seed);
  // Appends one cut of a word to `pieces`.
  void cut(Pieces characters, std::vector<int32_t>& pieces);

 private:
  struct Part {
    int32_t piece;
    int32_t previous, next;  // positions in `parts_`
  };
  struct Proposal {
    int32_t whole;
    int32_t position;
    int32_t left, right;
    auto operator<=>(const Proposal&) const = default;
  };

  void propose(int32_t position);
  bool still_stands(const Proposal& proposal) const;
  void merge(const Proposal& proposal);

  HashMap<int32_t> wholes_;
  std::mt19937_64 random_;
  std::bernoulli_distribution is_skipped_;
  std::vector<Part> parts_;
  std::priority_queue<Proposal, std::vector<Proposal>, std::greater<>> proposals_;
};
