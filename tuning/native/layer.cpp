#include "layer.h"

#include <algorithm>

WIDEST_VECTORS std::vector<double> weighted_sums(const double* inputs, size_t rows, const double* weights, size_t nodes,
                                                 size_t width) {
  constexpr size_t kNodesAtOnce = 32;  // their sums stay in registers
  std::vector<double> sums(rows * nodes), by_input(width * kNodesAtOnce);
  for (size_t first = 0; first < nodes; first += kNodesAtOnce) {
    const size_t count = std::min(kNodesAtOnce, nodes - first);
    for (size_t node = 0; node < count; ++node)
      for (size_t input = 0; input < width; ++input)
        by_input[input * kNodesAtOnce + node] = weights[(first + node) * width + input];
    for (size_t row = 0; row < rows; ++row) {
      double partial[kNodesAtOnce] = {};
      for (size_t input = 0; input < width; ++input)
        for (size_t node = 0; node < kNodesAtOnce; ++node)
          partial[node] += inputs[row * width + input] * by_input[input * kNodesAtOnce + node];
      std::copy_n(partial, count, &sums[row * nodes + first]);
    }
  }
  return sums;
}
