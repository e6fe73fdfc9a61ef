// The kinds of layer that the network has, as torch defines them.
#pragma once

#include "neural/matrix.h"

// Each row, in place.
void softmax(Rows& rows);
// Of each value less the largest, which is returned.
float exponentiate(std::span<float> values);
float sum_of(Values values);

struct LayerNorm {
  Values weight, bias;
  Rows operator()(Rows rows) const;
};

struct Lstm {
  Matrix of_input, of_state;

  // `gates` is `of_input` of the step's input. `states` and `cells` are those of the step before, and are updated.
  void step(Rows gates, Rows& states, Rows& cells) const;
  // The states of a whole sentence, read from either end.
  Rows run(const Rows& inputs, bool backwards) const;
};
