#include "bindings/arrays.h"
#include "neural/cells.h"
#include "neural/cutter.h"
#include "neural/integer_factor.h"
#include "neural/scores.h"
#include "neural/search.h"

namespace {

using Sentences = std::vector<std::vector<int32_t>>;

std::shared_ptr<Weights> weights_of(nb::dict arrays, const std::vector<size_t>& band_sizes) {
  StoredWeights stored;
  for (auto [name, array] : arrays)
    stored.emplace(nb::cast<std::string>(name), StoredWeight{to_column<float>(array), nb::len(array)});
  return std::make_shared<Weights>(std::move(stored), band_sizes);
}

Input input_of(std::shared_ptr<Ensemble> ensemble, std::vector<int32_t> source, Array<int32_t> examples) {
  source.push_back(kEdge);
  std::span rows(reinterpret_cast<const ExamplePiece*>(examples.data()), examples.nbytes() / sizeof(ExamplePiece));
  return {std::move(ensemble), std::move(source), {rows.begin(), rows.end()}};
}

// A row for each sentence. The caller's shapes must fit together.
using Batch = nb::ndarray<float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

void step_batch(const Batch& gates, const Batch& before, const Batch& cells, const Batch& states) {
  for (size_t row = 0; row < cells.shape(0); ++row)
    step_cells(cells.shape(1), &gates(row, 0), &before(row, 0), &cells(row, 0), &states(row, 0));
}

void step_batch_back(const Batch& gates, const Batch& before, const Batch& cells, const Batch& state_gradient,
                     const Batch& cell_gradient, const Batch& gate_gradient) {
  for (size_t row = 0; row < cells.shape(0); ++row)
    step_cells_back(cells.shape(1), &gates(row, 0), &before(row, 0), &cells(row, 0), &state_gradient(row, 0),
                    &cell_gradient(row, 0), &gate_gradient(row, 0));
}

template <class Value>
using Strided = nb::ndarray<Value, nb::ndim<2>, nb::device::cpu>;

template <class Value>
MatrixView<Value> view_of(const Strided<Value>& array) {
  // Along a side of length 1, a stride means nothing.
  auto stride = [&](size_t side) { return array.shape(side) > 1 ? array.stride(side) : 1; };
  if (stride(0) != 1 && stride(1) != 1 && array.size())
    throw std::invalid_argument("expected contiguous rows or columns");
  return {array.data(), array.shape(0), array.shape(1), stride(0), stride(1)};
}

void add_product(const IntegerFactor& right, const Strided<const float>& left, const Strided<const float>& addend,
                 const Strided<float>& result) {
  auto fits = [&](auto sums) {
    return sums.rows == left.shape(0) && sums.columns == right.columns() && sums.column_stride == 1;
  };
  if (!result.size()) return;
  if (left.shape(1) != right.rows() || !fits(view_of(addend)) || !fits(view_of(result)))
    throw std::invalid_argument("the matrices do not fit together");
  right.multiply(view_of(left), view_of(addend), view_of(result));
}

nb::tuple cut_at_random(const Sentences& words, const std::vector<size_t>& times, Array<int32_t> merges, double dropout,
                        uint64_t seed) {
  if (words.size() != times.size()) throw std::invalid_argument("expected a number for each word");
  std::span rows(reinterpret_cast<const Merge*>(merges.data()), merges.nbytes() / sizeof(Merge));
  std::vector<int32_t> pieces;
  std::vector<int64_t> starts{0};
  without_gil([&] {
    RandomCutter cutter(rows, dropout, seed);
    for (size_t word = 0; word < words.size(); ++word)
      for (size_t time = 0; time < times[word]; ++time) {
        cutter.cut(words[word], pieces);
        starts.push_back(pieces.size());
      }
  });
  return nb::make_tuple(to_numpy(std::move(pieces)), to_numpy(std::move(starts)));
}

}  // namespace

void bind_neural(nb::module_& module) {
  module.def("cut_at_random", cut_at_random);
  module.def("step_cells", step_batch, ReleaseGil());
  module.def("step_cells_back", step_batch_back, ReleaseGil());
  module.def("has_integer_products", has_integer_products);

  nb::class_<IntegerFactor>(module, "IntegerFactor")
      .def("__init__",
           [](IntegerFactor* self, const Strided<const float>& right) {
             without_gil([&] { new (self) IntegerFactor(view_of(right)); });
           })
      .def("multiply", add_product, ReleaseGil());

  nb::class_<Ensemble>(module, "Ensemble")
      .def("__init__",
           [](Ensemble* self, nb::list members, const std::vector<size_t>& band_sizes, nb::dict lexicon) {
             std::vector<std::shared_ptr<Weights>> weights;
             for (nb::handle member : members) weights.push_back(weights_of(nb::cast<nb::dict>(member), band_sizes));
             new (self)
                 Ensemble{weights,
                          {to_column<int64_t>(lexicon["pairs"]), to_column<float>(lexicon["counts"]),
                           to_column<float>(lexicon["source_counts"]), to_column<float>(lexicon["target_counts"])}};
           })
      .def("score", [](std::shared_ptr<Ensemble> self, std::vector<int32_t> source, Array<int32_t> examples,
                       const Sentences& sentences) {
        Input input = input_of(self, std::move(source), examples);
        return to_numpy(without_gil([&] { return score_sentences(input, sentences); }));
      });

  nb::class_<Guide>(module, "Guide")
      .def("__init__",
           [](Guide* self, const Sentences& sentences, const std::vector<float>& probabilities) {
             if (sentences.size() != probabilities.size())
               throw std::invalid_argument("expected one for each sentence");
             without_gil([&] { new (self) Guide(sentences, probabilities); });
           })
      .def("bonuses", [](const Guide& self, int32_t last, int32_t second, int32_t third) {
        return self.bonuses({last, second, third});
      });

  nb::class_<NeuralSearch>(module, "NeuralSearch")
      .def("__init__",
           [](NeuralSearch* self, std::shared_ptr<Ensemble> ensemble, std::vector<int32_t> source,
              Array<int32_t> examples, const Guide& guide, size_t common, float coverage_reward) {
             Input input = input_of(ensemble, std::move(source), examples);
             without_gil([&] { new (self) NeuralSearch(input, guide.pieces(), common, coverage_reward); });
           })
      .def("run", [](NeuralSearch& self, const Guide& guide, const std::vector<float>& weights, size_t beam) {
        nb::list lanes;
        for (auto& paths : without_gil([&] { return self.run(guide, weights, beam); })) {
          nb::list lane;
          for (FoundPath& path : paths)
            lane.append(nb::make_tuple(path.score, path.pieces, to_numpy(std::move(path.links))));
          lanes.append(lane);
        }
        return lanes;
      });
}
