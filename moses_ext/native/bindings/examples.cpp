#include "bindings/arrays.h"
#include "examples/excerpts.h"

namespace {

PieceText text_of(nb::dict arrays, const std::string& side) {
  return {to_column<int32_t>(arrays[side.c_str()]), to_column<int64_t>(arrays[(side + "_starts").c_str()])};
}

}  // namespace

void bind_examples(nb::module_& module) {
  nb::class_<ExampleCorpus>(module, "ExampleCorpus")
      .def("__init__",
           [](ExampleCorpus* self, nb::dict arrays) {
             PieceText source = text_of(arrays, "source");
             new (self) ExampleCorpus{without_gil([&] { return NeighbourIndex(std::move(source)); }),
                                      text_of(arrays, "target"), to_column<PieceLink, int16_t>(arrays["links"]),
                                      to_column<int64_t>(arrays["link_starts"])};
           })
      .def("nearest",
           [](const ExampleCorpus& self, Array<int32_t> input, size_t count, bool is_own) {
             auto found = without_gil([&] { return self.sources.nearest(view(input), count, is_own); });
             return to_numpy<Neighbour, int32_t>(std::move(found));
           })
      .def("excerpts",
           [](const ExampleCorpus& self, Array<int32_t> input, Array<int32_t> neighbours, bool backwards, size_t most) {
             std::span rows(reinterpret_cast<const Neighbour*>(neighbours.data()), neighbours.size() / 2);
             return to_numpy<ExamplePiece, int32_t>(self.excerpts(view(input), rows, backwards, most));
           });
}
