// Word alignment in one direction, by Gibbs sampling of a Bayesian HMM with fertility (Östling and Tiedemann 2016).
//
// The counts stand still while a batch of pairs is drawn, and each pair has its own random numbers. So threads can
// share a batch, and the links do not depend on how many there are.
#pragma once

#include "alignment/pair_sampler.h"

class LinkSampler {
 public:
  // Starts from random links. A sentence has fewer than kMostPositions words.
  LinkSampler(NumberedText given, NumberedText choosing, uint64_t seed);

  // One pass over the corpus.
  void sample(Stage stage, size_t threads);
  // The likeliest choice of every choosing word, laid out as their tokens are.
  std::vector<uint8_t> likeliest_choices(size_t threads) const;

 private:
  Choices choices_of(const std::vector<uint8_t>& all, size_t row) const {
    return std::span(all).subspan(choosing_.starts[row], choosing_[row].size());
  }
  void load(PairSampler& sampler, size_t row) const;
  void prefetch_after(size_t row, size_t stride) const;
  void count_drawn(size_t row);

  NumberedText given_, choosing_;
  Hash seed_;  // of this pass
  std::vector<uint8_t> counted_, drawn_;
  LinkCounts counts_;
};
