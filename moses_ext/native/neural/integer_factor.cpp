#include "neural/integer_factor.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "neural/lanes.h"

#ifdef __x86_64__
#include <immintrin.h>
#define WITH_AVX2 [[gnu::target("avx2,fma")]]
#else
#define WITH_AVX2
#endif

namespace {
constexpr size_t kDepth = 256;  // of a sum's terms at once, so that the panels in use stay in the nearest cache
constexpr size_t kTileRows = 4;
constexpr size_t kLeftPanels = 4;  // that share one reading of a right panel
constexpr float kLength = 32000;  // a vector's, so that even a lone value fits 16 bits
constexpr float kLeastSquares = 1e-35;  // more than all the squares that can underflow
}  // namespace

// Up to kLanes vectors of up to kDepth values. Two neighbouring values of a vector share a word.
struct IntegerFactor::Panel {
  alignas(64) float units[kLanes];
  uint32_t pairs[kDepth / 2][kLanes];
};

namespace {

using Panel = IntegerFactor::Panel;
using Factor = MatrixView<const float>;
using Words = int32_t __attribute__((vector_size(kHalf * sizeof(int32_t)), may_alias));

size_t parts(size_t count, size_t size) { return (count + size - 1) / size; }

[[gnu::always_inline]] inline uint16_t rounded(float value) {
  constexpr float kRounder = 12582912;  // 1.5 x 2^23: adding it leaves the nearest whole number in the low bits
  return std::bit_cast<uint32_t>(value + kRounder);
}

[[gnu::always_inline]] inline float unit_for(float squares) { return std::sqrt(squares + kLeastSquares) / kLength; }

WITH_AVX2 float sum_of_squares(const float* values, size_t count) {
  Floats low{}, high{};
  size_t done = 0;
  for (; done + kLanes <= count; done += kLanes) {
    const Halves& halves = halves_at(values + done);
    low += halves.low * halves.low;
    high += halves.high * halves.high;
  }
  float sum = 0;
  for (size_t lane = 0; lane < kHalf; ++lane) sum += low[lane] + high[lane];
  for (; done < count; ++done) sum += values[done] * values[done];
  return sum;
}

WITH_AVX2 void round_contiguous_rows(const Factor vectors, Panel& panel) {
  for (size_t lane = 0; lane < vectors.rows; ++lane) {
    const float* values = &vectors(lane, 0);
    panel.units[lane] = unit_for(sum_of_squares(values, vectors.columns));
    float scale = 1 / panel.units[lane];
    uint16_t numbers[kDepth + 1];
    for (size_t i = 0; i < vectors.columns; ++i) numbers[i] = rounded(values[i] * scale);
    numbers[vectors.columns] = 0;
#pragma GCC unroll 8
    for (size_t pair = 0; pair < parts(vectors.columns, 2); ++pair)
      std::memcpy(&panel.pairs[pair][lane], &numbers[2 * pair], sizeof(uint32_t));
  }
}

WITH_AVX2 void round_interleaved_rows(const Factor vectors, Panel& panel) {
  // The values lie far apart, and would evict each other before their second reading.
  alignas(64) float values[kDepth + 1][kLanes];
  for (size_t i = 0; i < vectors.columns; ++i) {
    __builtin_prefetch(&vectors(0, i) + 2 * kLanes, 0, 2);
    if (vectors.rows == kLanes) std::memcpy(values[i], &vectors(0, i), sizeof values[i]);
    else std::fill(std::copy_n(&vectors(0, i), vectors.rows, values[i]), std::end(values[i]), 0);
  }
  std::ranges::fill(values[vectors.columns], 0);
  Floats squares[2]{};
  for (size_t i = 0; i < vectors.columns; ++i) {
    const Halves& halves = halves_at(values[i]);
    squares[0] += halves.low * halves.low;
    squares[1] += halves.high * halves.high;
  }
  float scales[kLanes];
  for (size_t lane = 0; lane < kLanes; ++lane) {
    panel.units[lane] = unit_for(squares[lane / kHalf][lane % kHalf]);
    scales[lane] = 1 / panel.units[lane];
  }
  for (size_t pair = 0; pair < parts(vectors.columns, 2); ++pair) {
#pragma GCC unroll 1
    for (size_t lane = 0; lane < kLanes; ++lane) {
      uint32_t first = rounded(values[2 * pair][lane] * scales[lane]);
      uint32_t second = rounded(values[2 * pair + 1][lane] * scales[lane]);
      panel.pairs[pair][lane] = first | second << 16;
    }
  }
}

void round_rows(const Factor& vectors, Panel& panel) {
  if (vectors.rows < kLanes) panel = {};
  if (vectors.column_stride == 1) round_contiguous_rows(vectors, panel);
  else round_interleaved_rows(vectors, panel);
}

// For each word of `right`, the products of its two numbers with those of `left`, summed.
WITH_AVX2 [[gnu::always_inline]] inline void add_products(Words sums[2], int32_t left, const Words right[2]) {
#ifdef __x86_64__
  Words low = Words(_mm256_madd_epi16(_mm256_set1_epi32(left), __m256i(right[0])));
  Words high = Words(_mm256_madd_epi16(_mm256_set1_epi32(left), __m256i(right[1])));
  // These barriers keep the instructions in the fastest order, and the sums in their registers.
  asm("" : "+x"(low), "+x"(high));
  sums[0] += low;
  sums[1] += high;
  asm("" : "+x"(sums[0]), "+x"(sums[1]));
#else
  for (size_t half : {0, 1})
    sums[half] += int16_t(left) * (right[half] << 16 >> 16) + (left >> 16) * (right[half] >> 16);
#endif
}

WITH_AVX2 void multiply_panels(const Panel& left, const Panel& right, size_t depth, const Factor& addend,
                               const MatrixView<float>& result) {
  for (size_t first = 0; first < result.rows; first += kTileRows) {
    Words sums[kTileRows][2]{};
    const uint32_t* of_left = &left.pairs[0][first];
#pragma GCC unroll 4
    for (size_t pair = 0; pair < parts(depth, 2); ++pair, of_left += kLanes) {
      auto halves = reinterpret_cast<const Words*>(right.pairs[pair]);
#pragma GCC unroll 4
      for (size_t row = 0; row < kTileRows; ++row) add_products(sums[row], of_left[row], halves);
    }
    const Halves& units = halves_at(right.units);
#pragma GCC unroll 4
    for (size_t row = 0; row < kTileRows; ++row) {
      if (first + row >= result.rows) break;
      const float* before = &addend(first + row, 0);
      float* after = &result(first + row, 0);
      Floats low = __builtin_convertvector(sums[row][0], Floats) * units.low * left.units[first + row];
      Floats high = __builtin_convertvector(sums[row][1], Floats) * units.high * left.units[first + row];
      if (result.columns == kLanes) {
        halves_at(after).low = halves_at(before).low + low;
        halves_at(after).high = halves_at(before).high + high;
      } else {
        for (size_t lane = 0; lane < result.columns; ++lane)
          after[lane] = before[lane] + (lane < kHalf ? low : high)[lane % kHalf];
      }
    }
  }
}

}  // namespace

bool has_integer_products() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

IntegerFactor::IntegerFactor(Factor right)
    : rows_(right.rows), columns_(right.columns), panels_(new Panel[parts(rows_, kDepth) * parts(columns_, kLanes)]) {
  if (!has_integer_products()) throw std::runtime_error("this processor lacks AVX2");
  Panel* panel = panels_.get();
  for (size_t term = 0; term < rows_; term += kDepth)
    for (size_t column = 0; column < columns_; column += kLanes)
      round_rows(right.from(term, column, kDepth, kLanes).transposed(), *panel++);
}

IntegerFactor::~IntegerFactor() = default;

void IntegerFactor::multiply(Factor left, Factor addend, MatrixView<float> result) const {
  if (!rows_)
    for (size_t row = 0; row < result.rows; ++row)
      std::memmove(&result(row, 0), &addend(row, 0), columns_ * sizeof(float));
  for (size_t term = 0; term < rows_; term += kDepth) {
    size_t depth = std::min(kDepth, rows_ - term);
    const Panel* of_right = &panels_[term / kDepth * parts(columns_, kLanes)];
    for (size_t first = 0; first < left.rows; first += kLeftPanels * kLanes) {
      Panel of_left[kLeftPanels];
      size_t end = std::min(first + kLeftPanels * kLanes, left.rows);
      for (size_t row = first; row < end; row += kLanes)
        round_rows(left.from(row, term, kLanes, kDepth), of_left[(row - first) / kLanes]);
      for (size_t column = 0; column < columns_; column += kLanes)
        for (size_t row = first; row < end; row += kLanes)
          multiply_panels(of_left[(row - first) / kLanes], of_right[column / kLanes], depth,
                          addend.from(row, column, kLanes, kLanes), result.from(row, column, kLanes, kLanes));
    }
    addend = {result.values, result.rows, result.columns, result.row_stride, result.column_stride};
  }
}
