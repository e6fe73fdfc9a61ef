// How strongly the corpus ties the words of a sentence to those of a translation, and what follows from that.
#pragma once

#include "common/text.h"
#include "index/pair_scorer.h"

// Of each source word with each target word: the geometric mean of their probabilities of translating each other.
// A word's copy counts as sure.
class LinkStrengths {
 public:
  LinkStrengths(const PairScorer& scorer, const Fields& source, const Fields& target);
  float operator()(size_t given, size_t written) const { return values[given * width_ + written]; }

  std::vector<float> values;

 private:
  size_t width_;
};

// For each hypothesis, in nats: how well the source accounts for its words, and how well it accounts for the source's.
std::vector<float> lexicon_scores(const PairScorer& scorer, const Fields& source, const Fields& hypotheses);

using WordLinks = std::vector<std::pair<size_t, size_t>>;

// In order, with the links that the corpus is sure of, and without those that stronger ones outweigh.
WordLinks corrected_links(const PairScorer& scorer, const Fields& source, const Fields& target, WordLinks links);
