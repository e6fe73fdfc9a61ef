#include "neural/matrix.h"

#include <algorithm>
#include <cstring>

#include "neural/lanes.h"

namespace {

constexpr size_t kPanel = Matrix::kPanel;
static_assert(kPanel == kLanes);
constexpr size_t kMostRows = 6;  // their sums take twelve of the sixteen vector registers

struct Tile {
  const float *panel, *inputs;
  float* outputs;
  size_t input_width, output_width, columns;
};

template <size_t kRows>
[[gnu::always_inline]] inline void multiply_rows(const Tile& tile) {
  const Halves* weights = &halves_at(tile.panel);
  Floats low[kRows], high[kRows];
  for (size_t row = 0; row < kRows; ++row) {
    low[row] = weights->low;
    high[row] = weights->high;
  }
  for (size_t input = 0; input < tile.input_width; ++input) {
    ++weights;
    __builtin_prefetch(weights + 32);
#pragma GCC unroll 6
    for (size_t row = 0; row < kRows; ++row) {
      float value = tile.inputs[row * tile.input_width + input];
      low[row] += weights->low * value;
      high[row] += weights->high * value;
    }
  }
#pragma GCC unroll 6
  for (size_t row = 0; row < kRows; ++row) {
    Floats sums[] = {low[row], high[row]};
    float* outputs = tile.outputs + row * tile.output_width;
    if (tile.columns == kPanel) std::memcpy(outputs, sums, sizeof sums);
    else std::memcpy(outputs, sums, tile.columns * sizeof(float));
  }
}

WIDEST_VECTORS void multiply(const Tile& tile, size_t rows) {
  if (rows == 1) multiply_rows<1>(tile);
  else if (rows == 2) multiply_rows<2>(tile);
  else if (rows == 3) multiply_rows<3>(tile);
  else if (rows == 4) multiply_rows<4>(tile);
  else if (rows == 5) multiply_rows<5>(tile);
  else multiply_rows<kMostRows>(tile);
}

}  // namespace

Rows& Rows::operator+=(const Rows& other) {
  std::ranges::transform(values_, other.values_, values_.begin(), std::plus());
  return *this;
}

Rows Rows::columns(size_t first, size_t count) const {
  Rows part(size(), count);
  for (size_t row = 0; row < size(); ++row) std::ranges::copy((*this)[row].subspan(first, count), part[row].begin());
  return part;
}

Rows Rows::beside(const Rows& right) const {
  Rows both(right.size(), width() + right.width());
  for (size_t row = 0; row < both.size(); ++row)
    std::ranges::copy(right[row], std::ranges::copy((*this)[row], both[row].begin()).out);
  return both;
}

Matrix Matrix::of_keys(const Rows& keys, float scale) {
  return {keys.size(), keys.width(), [&](size_t key, size_t input) { return scale * keys[key][input]; }};
}

Matrix Matrix::of_values(const Rows& values) {
  return {values.width(), values.size(), [&](size_t output, size_t value) { return values[value][output]; }};
}

Rows Matrix::operator()(const Rows& inputs) const {
  Rows outputs(inputs.size(), outputs_);
  size_t tiles = (inputs.size() + kMostRows - 1) / kMostRows;
  for (size_t first = 0; first < outputs_; first += kPanel) {
    for (size_t tile = 0; tile < tiles; ++tile) {
      size_t row = inputs.size() * tile / tiles, end = inputs.size() * (tile + 1) / tiles;
      const float* panel = &panels_[first * (inputs_ + 1)];
      size_t columns = std::min(kPanel, outputs_ - first);
      multiply({panel, inputs[row].data(), &outputs[row][first], inputs_, outputs_, columns}, end - row);
    }
  }
  return outputs;
}
