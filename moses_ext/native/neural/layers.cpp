#include "neural/layers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "common/vectors.h"

namespace {

constexpr float kLeastVariance = 1e-5;
constexpr size_t kLanes = 8;

// Nearly as exact as std::exp, and branch-free, so that loops over it are vectorised.
[[gnu::always_inline]] inline float quick_exp(float x) {
  constexpr float kRounder = 12582912;  // 1.5 x 2^23: adding it leaves the nearest whole number in the low bits
  x = std::min(std::max(x, -60.f), 60.f);
  float rounded = x * 1.44269504f + kRounder, r = x - (rounded - kRounder) * 0.69314718f;
  float series = 1 + r * (1 + r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720))))));
  return std::bit_cast<float>(std::bit_cast<uint32_t>(series) + (std::bit_cast<uint32_t>(rounded) << 23));
}
[[gnu::always_inline]] inline float sigmoid(float x) { return 1 / (1 + quick_exp(-x)); }
[[gnu::always_inline]] inline float quick_tanh(float x) { return 2 * sigmoid(2 * x) - 1; }

// In lanes, since a compiler may not reorder floats by itself.
template <class Combine>
[[gnu::always_inline]] inline float fold(Values values, float start, Combine combine) {
  float lanes[kLanes];
  std::ranges::fill(lanes, start);
  size_t whole = values.size() / kLanes * kLanes;
  for (size_t first = 0; first < whole; first += kLanes)
#pragma GCC unroll 1
    for (size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = combine(lanes[lane], values[first + lane]);
  return std::accumulate(values.begin() + whole, values.end(), std::accumulate(lanes, lanes + kLanes, start, combine),
                         combine);
}

WIDEST_VECTORS void update_cells(const float* gates, float* __restrict states, float* __restrict cells, size_t width) {
  for (size_t i = 0; i < width; ++i) {
    cells[i] = sigmoid(gates[width + i]) * cells[i] + sigmoid(gates[i]) * quick_tanh(gates[2 * width + i]);
    states[i] = sigmoid(gates[3 * width + i]) * quick_tanh(cells[i]);
  }
}

}  // namespace

WIDEST_VECTORS float exponentiate(std::span<float> values) {
  float largest = fold(values, -INFINITY, [](float a, float b) { return a > b ? a : b; });
  for (float& value : values) value = quick_exp(value - largest);
  return largest;
}

WIDEST_VECTORS float sum_of(Values values) { return fold(values, 0, std::plus()); }

void softmax(Rows& rows) {
  for (size_t row = 0; row < rows.size(); ++row) {
    exponentiate(rows[row]);
    float scale = 1 / sum_of(rows[row]);
    for (float& value : rows[row]) value *= scale;
  }
}

Rows LayerNorm::operator()(Rows rows) const {
  std::vector<float> squares(rows.width());
  for (size_t row = 0; row < rows.size(); ++row) {
    std::span<float> values = rows[row];
    float mean = sum_of(values) / values.size();
    for (size_t i = 0; i < values.size(); ++i) squares[i] = (values[i] - mean) * (values[i] - mean);
    float scale = 1 / std::sqrt(sum_of(squares) / values.size() + kLeastVariance);
    for (size_t i = 0; i < values.size(); ++i) values[i] = (values[i] - mean) * scale * weight[i] + bias[i];
  }
  return rows;
}

void Lstm::step(Rows gates, Rows& states, Rows& cells) const {
  gates += of_state(states);
  for (size_t row = 0; row < gates.size(); ++row)
    update_cells(gates[row].data(), states[row].data(), cells[row].data(), states.width());
}

Rows Lstm::run(const Rows& inputs, bool backwards) const {
  Rows all_gates = of_input(inputs), gates(1, all_gates.width());
  Rows state(1, gates.width() / 4), cell = state, states(inputs.size(), state.width());
  for (size_t done = 0; done < inputs.size(); ++done) {
    size_t position = backwards ? inputs.size() - 1 - done : done;
    std::ranges::copy(all_gates[position], gates[0].begin());
    step(gates, state, cell);
    std::ranges::copy(state[0], states[position].begin());
  }
  return states;
}
