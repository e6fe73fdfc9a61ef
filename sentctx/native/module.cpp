// The module `_loops`; _loops.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "codes.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace {

template <class Value, int Dimensions = 1>
using Input = nb::ndarray<const Value, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;
template <class Value>
using Output = nb::ndarray<nb::numpy, Value>;

// An array that `fill` writes without the GIL.
template <class Value, class Fill>
Output<Value> filled(size_t size, Fill fill) {
  Value* values = new Value[size];
  nb::capsule owner(values, [](void* held) noexcept { delete[] static_cast<Value*>(held); });
  {
    nb::gil_scoped_release released;
    fill(values);
  }
  return {values, {size}, owner};
}

void require(bool condition, const char* fault) {
  if (!condition) throw std::invalid_argument(fault);
}

WIDEST_VECTORS uint32_t largest_of(std::span<const uint32_t> ids) {
  uint32_t largest = 0;
  for (uint32_t id : ids) largest = std::max(largest, id);
  return largest;
}

std::span<const uint32_t> checked(const Input<uint32_t>& ids, size_t count) {
  std::span<const uint32_t> all(ids.data(), ids.size());
  if (!all.empty() && largest_of(all) >= count) throw std::out_of_range("no such sentence");
  return all;
}

Output<float> chosen_cosines(Input<float> query, Input<int8_t, 2> codes, Input<float> scales, Input<uint32_t> ids) {
  require(query.size() == codes.shape(1) && scales.size() == codes.shape(0), "the codes do not fit");
  return filled<float>(ids.size(), [&](float* out) {
    coded_cosines({query.data(), query.size()}, codes.data(), scales.data(), checked(ids, scales.size()), out);
  });
}

Output<float> take(Input<float> values, Input<uint32_t> ids) {
  return filled<float>(ids.size(), [&](float* out) {
    std::ranges::transform(checked(ids, values.size()), out, [all = values.data()](uint32_t id) { return all[id]; });
  });
}

template <class Value>
Output<int64_t> largest_places(Input<Value> values, size_t count) {
  count = std::min(count, values.size());
  return filled<int64_t>(count, [&](int64_t* best) {
    const Value* all = values.data();
    auto is_better = [&](int64_t one, int64_t other) {
      return all[one] > all[other] || (all[one] == all[other] && one < other);
    };
    if (!count) return;
    std::iota(best, best + count, 0);
    std::make_heap(best, best + count, is_better);
    Value floor = all[best[0]];
    for (size_t place = count, size = values.size(); place < size; ++place) {
      if (all[place] <= floor) [[likely]]
        continue;
      std::pop_heap(best, best + count, is_better);
      best[count - 1] = place;
      std::push_heap(best, best + count, is_better);
      floor = all[best[0]];
    }
    std::sort_heap(best, best + count, is_better);
  });
}

struct Larger {
  float operator()(float one, float other) const { return std::max(one, other); }
};

// std::reduce may take four values at a time, and does so in one order on every run.
template <class Value, class Combine>
Output<Value> reduced_runs(Input<Value> values, Input<int64_t> starts) {
  std::span<const int64_t> edges(starts.data(), starts.size());
  require(!edges.empty() && edges.front() >= 0 && std::cmp_less_equal(edges.back(), values.size()) &&
              std::ranges::adjacent_find(edges, std::greater_equal()) == edges.end(),
          "the starts must rise, and lie within the values");
  return filled<Value>(edges.size() - 1, [&](Value* out) {
    const Value* all = values.data();
    for (size_t run = 0; run + 1 < edges.size(); ++run)
      out[run] = std::reduce(all + edges[run] + 1, all + edges[run + 1], all[edges[run]], Combine());
  });
}

}  // namespace

NB_MODULE(_loops, module) {
  module.def("coded_cosines", chosen_cosines, "query"_a, "codes"_a, "scales"_a, "ids"_a);
  module.def("take", take, "values"_a, "ids"_a);
  module.def("largest_places", largest_places<double>, "values"_a, "count"_a);
  module.def("largest_places", largest_places<float>, "values"_a, "count"_a);
  module.def("run_maxima", reduced_runs<float, Larger>, "values"_a, "starts"_a);
  module.def("run_sums", reduced_runs<float, std::plus<>>, "values"_a, "starts"_a);
  module.def("run_sums", reduced_runs<double, std::plus<>>, "values"_a, "starts"_a);
}
