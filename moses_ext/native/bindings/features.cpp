#include "bindings/arrays.h"
#include "features/overlap.h"

void bind_features(nb::module_& module) {
  module.def("ngram_overlap", [](const std::vector<std::string>& sentences, const std::vector<double>& weights,
                                 const std::vector<std::string>& hypotheses, size_t orders) {
    return to_numpy(without_gil([&] { return ngram_overlap(sentences, weights, hypotheses, orders); }));
  });
}
