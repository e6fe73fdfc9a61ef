// Matrix products for training, in whole numbers of 16 bits. With AVX2, one instruction multiplies 16 pairs of those,
// and only 8 pairs of floats.
//
// Each row of the left factor and each column of the right one is scaled to the same Euclidean length, and rounded. By
// Cauchy and Schwarz, no sum can then overflow 32 bits. The error is below bfloat16's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

template <class Value>
struct MatrixView {
  Value* values;
  size_t rows, columns;
  ptrdiff_t row_stride, column_stride;

  Value& operator()(size_t row, size_t column) const { return values[row * row_stride + column * column_stride]; }
  MatrixView transposed() const { return {values, columns, rows, column_stride, row_stride}; }
  MatrixView from(size_t row, size_t column, size_t most_rows, size_t most_columns) const {
    return {&(*this)(row, column), std::min(most_rows, rows - row), std::min(most_columns, columns - column),
            row_stride, column_stride};
  }
};

// Whether this processor can run them at all. Outside x86 they are slow.
bool has_integer_products();

// A right factor, rounded once for any number of products. A factor's rows or its columns must be contiguous.
class IntegerFactor {
 public:
  explicit IntegerFactor(MatrixView<const float> right);
  ~IntegerFactor();
  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }

  // result = addend + left x this. The rows of both are contiguous, and `addend` may be `result`.
  void multiply(MatrixView<const float> left, MatrixView<const float> addend, MatrixView<float> result) const;

  struct Panel;

 private:
  size_t rows_, columns_;
  std::unique_ptr<Panel[]> panels_;
};
