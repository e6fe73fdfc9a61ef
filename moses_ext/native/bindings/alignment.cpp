#include "alignment/merging.h"
#include "alignment/sampler.h"
#include "bindings/arrays.h"

void bind_alignment(nb::module_& module) {
  nb::enum_<Stage>(module, "Stage")
      .value("WORDS", Stage::kWords)
      .value("JUMPS", Stage::kJumps)
      .value("FERTILITY", Stage::kFertility);

  nb::class_<LinkSampler>(module, "LinkSampler")
      .def("__init__",
           [](LinkSampler* self, nb::handle given, nb::handle choosing, uint64_t seed) {
             NumberedText given_text = to_text(given), choosing_text = to_text(choosing);
             without_gil([&] { new (self) LinkSampler(std::move(given_text), std::move(choosing_text), seed); });
           })
      .def("sample", &LinkSampler::sample, ReleaseGil())
      .def("likeliest_choices", [](const LinkSampler& self, size_t threads) {
        return to_numpy(without_gil([&] { return self.likeliest_choices(threads); }));
      });

  module.def("merge_choices", [](Array<uint8_t> of_source, Array<int64_t> source_starts, Array<uint8_t> of_target,
                                 Array<int64_t> target_starts) {
    auto row_of = [](Choices all, std::span<const int64_t> starts, size_t row) {
      return all.subspan(starts[row], starts[row + 1] - starts[row] - 1);
    };
    std::vector<Link> links;
    std::vector<int64_t> starts{0};
    without_gil([&] {
      for (size_t row = 0; row + 1 < source_starts.size(); ++row) {
        merge_choices(row_of(view(of_source), view(source_starts), row),
                      row_of(view(of_target), view(target_starts), row), links);
        starts.push_back(links.size());
      }
    });
    return nb::make_tuple(to_numpy<Link, uint8_t>(std::move(links)), to_numpy(std::move(starts)));
  });
}
