#include "neural/cells.h"

#include "neural/activations.h"

WIDEST_VECTORS void step_cells(size_t width, float* gates, const float* cells_before, float* cells, float* states) {
  float *input = gates, *forget = input + width, *candidate = forget + width, *output = candidate + width;
  for (size_t i = 0; i < 2 * width; ++i) gates[i] = quick_sigmoid(gates[i]);
  for (size_t i = 0; i < width; ++i) candidate[i] = quick_tanh(candidate[i]);
  for (size_t i = 0; i < width; ++i) output[i] = quick_sigmoid(output[i]);
  for (size_t i = 0; i < width; ++i) cells[i] = forget[i] * cells_before[i] + input[i] * candidate[i];
  for (size_t i = 0; i < width; ++i) states[i] = output[i] * quick_tanh(cells[i]);
}

WIDEST_VECTORS void step_cells_back(size_t width, const float* gates, const float* cells_before, const float* cells,
                                    const float* state_gradient, float* __restrict cell_gradient,
                                    float* __restrict gate_gradient) {
  const float *input = gates, *forget = input + width, *candidate = forget + width, *output = candidate + width;
  for (size_t i = 0; i < width; ++i) {
    float squashed = quick_tanh(cells[i]);
    cell_gradient[i] += state_gradient[i] * output[i] * (1 - squashed * squashed);
    gate_gradient[3 * width + i] = state_gradient[i] * squashed * output[i] * (1 - output[i]);
  }
  for (size_t i = 0; i < width; ++i) {
    gate_gradient[i] = cell_gradient[i] * candidate[i] * input[i] * (1 - input[i]);
    gate_gradient[width + i] = cell_gradient[i] * cells_before[i] * forget[i] * (1 - forget[i]);
    gate_gradient[2 * width + i] = cell_gradient[i] * input[i] * (1 - candidate[i] * candidate[i]);
    cell_gradient[i] *= forget[i];
  }
}
