// Finds the training sentences that between them share most with an input.
// A neural model has learned to read what this gives: changing the result changes that model's format.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/column.h"
#include "common/hashing.h"

using Pieces = std::span<const int32_t>;

// Ends a sentence, and stands before its start.
constexpr int32_t kEdge = 0;

struct PieceText {
  Column<int32_t> pieces;
  Column<int64_t> starts;

  size_t size() const { return starts.size() - 1; }
  Pieces operator[](size_t row) const { return pieces.slice(starts[row], starts[row + 1]); }
};

struct Neighbour {
  int32_t row;
  int32_t similarity;  // in thousandths: the Dice coefficient of the two sentences' terms, weighted by IDF
};

// A term is a piece, or two in a row.
class NeighbourIndex {
 public:
  explicit NeighbourIndex(PieceText text);

  // Each is chosen for the terms that those before it lack. With `is_own`, `input` is a sentence of the text, and is
  // treated as if neither it nor a copy of it were.
  std::vector<Neighbour> nearest(Pieces input, size_t count, bool is_own) const;
  const PieceText& text() const { return text_; }

 private:
  struct Term {
    Hash key;
    uint32_t id;
  };
  struct Query {
    std::vector<Term> terms;  // those that the text has, rarest first
    float weight = 0;         // of all terms
  };

  Query query_of(Pieces input, bool is_own) const;
  std::vector<int32_t> shortlist(const Query& query, Pieces skipped) const;
  size_t frequency(uint32_t term) const { return posting_starts_[term + 1] - posting_starts_[term]; }
  float idf(size_t frequency) const;
  // What a sentence shares with the query counts for less, the longer either is.
  float merit(float shared, const Query& query, int32_t row) const {
    return shared / (query.weight + weights_[row] / 2);
  }

  PieceText text_;
  HashMap<uint32_t> ids_;
  std::vector<size_t> posting_starts_;
  std::vector<int32_t> postings_;
  std::vector<float> weights_;  // of each sentence's terms
};
