// Products of a few rows with a matrix that stays the same. A row's result does not depend on the other rows.
#pragma once

#include <span>
#include <vector>

using Values = std::span<const float>;

class Rows {
 public:
  Rows(size_t count = 0, size_t width = 0) : count_(count), width_(width), values_(count * width) {}
  size_t size() const { return count_; }
  size_t width() const { return width_; }
  std::span<float> operator[](size_t row) { return {values_.data() + row * width_, width_}; }
  Values operator[](size_t row) const { return {values_.data() + row * width_, width_}; }
  std::span<float> all() { return values_; }
  Values all() const { return values_; }

  Rows& operator+=(const Rows& other);
  // `count` columns from `first` on.
  Rows columns(size_t first, size_t count) const;
  // With the columns of `right` after its own.
  Rows beside(const Rows& right) const;

 private:
  size_t count_, width_;
  std::vector<float> values_;
};

class Matrix {
 public:
  Matrix() = default;
  // `weight(output, input)` gives each entry.
  template <class Weight>
  Matrix(size_t outputs, size_t inputs, Weight weight, Values bias = {})
      : outputs_(outputs), inputs_(inputs), panels_((outputs + kPanel - 1) / kPanel * kPanel * (inputs + 1)) {
    for (size_t output = 0; output < outputs; ++output) {
      float* column = &panels_[output / kPanel * kPanel * (inputs + 1) + output % kPanel];
      if (!bias.empty()) column[0] = bias[output];
      for (size_t input = 0; input < inputs; ++input) column[(input + 1) * kPanel] = weight(output, input);
    }
  }
  // Its outputs are the products with each of `keys`.
  static Matrix of_keys(const Rows& keys, float scale);
  // Its outputs are sums of `values`, weighted by the inputs.
  static Matrix of_values(const Rows& values);

  Rows operator()(const Rows& inputs) const;

  static constexpr size_t kPanel = 16;

 private:
  size_t outputs_ = 0, inputs_ = 0;
  std::vector<float> panels_;  // for each kPanel outputs: their biases, and then their weights for each input
};
