// One step of an LSTM's cells for one sentence, and its gradient.
// There are four gates for each cell, in torch's order: all input gates, then forget, candidate and output.
#pragma once

#include <cstddef>

// Leaves in `gates` their activations. `cells` may be `cells_before`.
void step_cells(size_t width, float* gates, const float* cells_before, float* cells, float* states);

// `gates` are activations. `cell_gradient` comes as that of `cells`, and leaves as that of `cells_before`.
void step_cells_back(size_t width, const float* gates, const float* cells_before, const float* cells,
                     const float* state_gradient, float* cell_gradient, float* gate_gradient);
