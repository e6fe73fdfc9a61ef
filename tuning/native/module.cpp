// The module `_ngrams`; _ngrams.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "pairwise_bleu.h"
#include "tokens.h"

namespace nb = nanobind;
using namespace nb::literals;
using Texts = std::vector<std::string>;

namespace {

std::vector<size_t> count_tokens(const Texts& texts) {
  std::vector<size_t> counts;
  for (const std::string& text : texts) counts.push_back(split_tokens(text).size());
  return counts;
}

nb::ndarray<nb::numpy, float> pairwise_bleu_array(const Texts& hypotheses, const Texts& references) {
  auto table = std::make_unique<std::vector<float>>();
  {
    nb::gil_scoped_release released;
    *table = pairwise_bleu(hypotheses, references);
  }
  nb::capsule owner(table.get(), [](void* held) noexcept { delete static_cast<std::vector<float>*>(held); });
  return {table.release()->data(), {hypotheses.size(), references.size()}, owner};
}

}  // namespace

NB_MODULE(_ngrams, module) {
  module.def("split_tokens", split_tokens, "text"_a);
  module.def("count_tokens", count_tokens, "texts"_a);
  module.def("pairwise_bleu", pairwise_bleu_array, "hypotheses"_a, "references"_a);
}
