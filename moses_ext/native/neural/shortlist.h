// The pieces that the search of a sentence may write. Scoring all others would take most of its time.
#pragma once

#include "neural/prefixes.h"

class Shortlist {
 public:
  // The bands within the `common` first pieces; those of the source, its examples and `offered`; and each source
  // piece's likeliest translations.
  Shortlist(const Input& input, Pieces offered, size_t common);

  // In order, so the first is kEdge.
  const std::vector<int32_t>& pieces() const { return pieces_; }
  // Where a piece stands among them, or -1.
  int32_t column(int32_t piece) const { return columns_[piece]; }
  // For each prefix, the probability of each listed piece: the geometric mean of the members'.
  Rows probabilities(const std::vector<Predictions>& predictions) const;

 private:
  Rows generated(size_t member, const Predictions& predictions) const;
  Rows of_member(size_t member, const Predictions& predictions) const;

  const Input& input_;
  std::vector<int32_t> pieces_, columns_;
  size_t whole_bands_ = 1;
  std::vector<size_t> band_starts_;  // among `pieces_`, and their end
  std::vector<Matrix> rare_logits_;  // for each member, of the pieces beyond the whole bands
  Matrix translations_;
};
