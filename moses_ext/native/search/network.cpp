#include "search/network.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <stdexcept>

namespace {

constexpr size_t kBlock = 32;

// Branch-free, so that a block of them is vectorised.
inline float sigmoid(float x) {
  constexpr float kRounder = 12582912;  // 1.5 x 2^23: adding it leaves the nearest whole number in the low bits
  float power = std::min(std::max(x * -1.44269504f, -60.f), 60.f), rounded = power + kRounder;
  float rest = power - (rounded - kRounder);
  float fraction = 1 + rest * (0.69312420f + rest * (0.24022649f + rest * (0.05590643f + rest * 0.00966637f)));
  return 1 / (1 + std::bit_cast<float>(std::bit_cast<uint32_t>(fraction) + (std::bit_cast<uint32_t>(rounded) << 23)));
}

WIDEST_VECTORS float hidden_layer(const float* block, const float* end, const float* features, const size_t* inputs,
                                  size_t count) {
  float sums[kBlock] = {};
  for (; block != end; block += kBlock) {
    float nodes[kBlock];
    for (size_t h = 0; h < kBlock; ++h) nodes[h] = block[h];
    block += kBlock;
    for (size_t i = 0; i < count; ++i, block += kBlock) {
      float value = features[inputs[i]];
      for (size_t h = 0; h < kBlock; ++h) nodes[h] += block[h] * value;
    }
    for (size_t h = 0; h < kBlock; ++h) sums[h] += block[h] * sigmoid(nodes[h]);
  }
  for (size_t h = 0; h < 16; ++h) sums[h] += sums[h + 16];
  for (size_t h = 0; h < 8; ++h) sums[h] += sums[h + 8];
  for (size_t h = 0; h < 4; ++h) sums[h] += sums[h + 4];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace

Network::Network(std::vector<double> hidden_weights, std::vector<double> hidden_bias,
                 std::vector<double> output_weights, double output_bias, std::vector<double> linear_weights)
    : hidden_weights_(std::move(hidden_weights)),
      hidden_bias_(std::move(hidden_bias)),
      output_weights_(std::move(output_weights)),
      linear_weights_(std::move(linear_weights)),
      output_bias_(output_bias) {
  size_t hidden = hidden_bias_.size();
  if (hidden_weights_.size() != hidden * features() || output_weights_.size() != hidden)
    throw std::invalid_argument("the network's layers do not fit together");
  for (size_t f = 0; f < features(); ++f) {
    bool read = false;
    for (size_t h = 0; h < hidden; ++h) read |= hidden_weights_[h * features() + f] != 0;
    if (read) inputs_.push_back(f);
  }
  for (size_t first = 0; first < hidden; first += kBlock) {
    auto append = [&](const std::vector<double>& values, size_t stride, size_t offset) {
      for (size_t h = first; h < first + kBlock; ++h) blocks_.push_back(h < hidden ? values[h * stride + offset] : 0);
    };
    append(hidden_bias_, 1, 0);
    for (size_t f : inputs_) append(hidden_weights_, features(), f);
    append(output_weights_, 1, 0);
  }
}

float Network::quick_score(const float* values) const {
  double total = output_bias_;
  for (size_t f = 0; f < features(); ++f) total += linear_weights_[f] * values[f];
  return total + hidden_layer(blocks_.data(), blocks_.data() + blocks_.size(), values, inputs_.data(), inputs_.size());
}

double Network::score(const float* values) const {
  double total = output_bias_;
  for (size_t f = 0; f < features(); ++f) total += linear_weights_[f] * values[f];
  for (size_t h = 0; h < hidden_bias_.size(); ++h) {
    double input = hidden_bias_[h];
    for (size_t f : inputs_) input += hidden_weights_[h * features() + f] * values[f];
    total += output_weights_[h] / (1 + std::exp(-input));
  }
  return total;
}

// By steps of 1, which is about how far rival hypotheses lie apart.
void Tangent::fit(const Network& network, std::span<float> point) {
  float here = network.quick_score(point.data());
  intercept = here;
  slopes.resize(point.size());
  for (size_t f = 0; f < point.size(); ++f) {
    float value = point[f];
    point[f] = value + 1;
    slopes[f] = network.quick_score(point.data()) - here;
    point[f] = value;
    intercept -= slopes[f] * value;
  }
}
