// The parts of the neighbours' translations that bear on an input, piece by piece.
// A neural model has learned to read what this gives: changing the result changes that model's format.
#pragma once

#include <array>

#include "examples/retrieval.h"

struct PieceLink {
  int16_t source, target;  // positions in their sentences
};

struct ExamplePiece {
  int32_t piece;
  int32_t origin;  // the position in the input of what it translates, or -1
  // Twice the length of the stretch around `origin` that input and neighbour share, plus 1 if it translates something
  // that the input lacks.
  int32_t kind;
  int32_t similarity;
  int32_t rank;                   // of its neighbour, from 1
  std::array<int32_t, 3> before;  // the pieces that it follows, nearest first
};

struct ExampleCorpus {
  NeighbourIndex sources;
  PieceText targets;
  Column<PieceLink> links;
  Column<int64_t> link_starts;

  // Up to `most` pieces. With `backwards`, each translation is read from its end.
  std::vector<ExamplePiece> excerpts(Pieces input, std::span<const Neighbour> neighbours, bool backwards,
                                     size_t most) const;
};
