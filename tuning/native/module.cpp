// The module `_ngrams`; _ngrams.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <stdexcept>

#include "chrf.h"
#include "layer.h"
#include "pairwise_bleu.h"
#include "patterns.h"
#include "tokens.h"

namespace nb = nanobind;
using namespace nb::literals;
using Texts = std::vector<std::string>;
using Array = nb::ndarray<nb::numpy, float>;
using Matrix = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

namespace {

std::vector<size_t> count_tokens(const Texts& texts) {
  std::vector<size_t> counts;
  for (const std::string& text : texts) counts.push_back(split_tokens(text).size());
  return counts;
}

template <class Compute>
auto without_gil(Compute compute) {
  nb::gil_scoped_release released;
  return compute();
}

template <class Value>
nb::ndarray<nb::numpy, Value> to_numpy(std::initializer_list<size_t> shape, std::vector<Value>&& values) {
  auto table = std::make_unique<std::vector<Value>>(std::move(values));
  nb::capsule owner(table.get(), [](void* held) noexcept { delete static_cast<std::vector<Value>*>(held); });
  return {table.release()->data(), shape, owner};
}

template <class Compute>
Array computed(std::initializer_list<size_t> shape, Compute compute) {
  return to_numpy(shape, without_gil(compute));
}

Array pairwise_bleu_array(const Texts& hypotheses, const Texts& references) {
  return computed({hypotheses.size(), references.size()}, [&] { return pairwise_bleu(hypotheses, references); });
}

Array pairwise_chrf_array(const Texts& hypotheses, const Texts& references, size_t word_orders) {
  return computed({hypotheses.size(), references.size()},
                  [&] { return pairwise_chrf(hypotheses, references, word_orders); });
}

Array chrf_counts_array(const Texts& hypotheses, const Texts& references, size_t word_orders) {
  return computed({hypotheses.size(), references.size(), kChrfCounts, kCharacterOrders + word_orders},
                  [&] { return chrf_counts(hypotheses, references, word_orders); });
}

auto pattern_arrays(const Texts& texts, PatternKind kind) {
  Patterns found = without_gil([&] { return find_patterns(texts, kind); });
  const size_t keys = found.keys.size(), cells = found.rows.size();
  return std::tuple(to_numpy({keys}, std::move(found.keys)), to_numpy({cells}, std::move(found.rows)),
                    to_numpy({cells}, std::move(found.columns)));
}

auto weighted_sums_array(Matrix inputs, Matrix weights) {
  const size_t rows = inputs.shape(0), nodes = weights.shape(0), width = inputs.shape(1);
  if (weights.shape(1) != width) throw std::invalid_argument("expected a weight for each input");
  return to_numpy({rows, nodes},
                  without_gil([&] { return weighted_sums(inputs.data(), rows, weights.data(), nodes, width); }));
}

}  // namespace

NB_MODULE(_ngrams, module) {
  module.def("split_tokens", split_tokens, "text"_a);
  module.def("count_tokens", count_tokens, "texts"_a);
  module.def("pairwise_bleu", pairwise_bleu_array, "hypotheses"_a, "references"_a);
  module.def("pairwise_chrf", pairwise_chrf_array, "hypotheses"_a, "references"_a, "word_orders"_a);
  module.def("chrf_counts", chrf_counts_array, "hypotheses"_a, "references"_a, "word_orders"_a);
  module.def("weighted_sums", weighted_sums_array, "inputs"_a, "weights"_a);
  nb::enum_<PatternKind>(module, "PatternKind")
      .value("WORDS", PatternKind::kWords)
      .value("PAIRS", PatternKind::kPairs)
      .value("LETTERS", PatternKind::kLetters);
  module.def("find_patterns", pattern_arrays, "texts"_a, "kind"_a);
}
