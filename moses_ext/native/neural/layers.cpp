#include "neural/layers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "neural/activations.h"
#include "neural/cells.h"

namespace {

constexpr float kLeastVariance = 1e-5;
constexpr size_t kLanes = 8;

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
    step_cells(states.width(), gates[row].data(), cells[row].data(), cells[row].data(), states[row].data());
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
