#include "bindings/arrays.h"
#include "common/text.h"
#include "common/vocabulary.h"

NB_MODULE(_core, module) {
  // Daemon threads may still hold objects when Python exits; that is no leak.
  nb::set_leak_warnings(false);

  nb::class_<Vocabulary>(module, "Vocabulary")
      .def("__init__",
           [](Vocabulary* self, const std::vector<std::string>& words) {
             new (self) Vocabulary();
             for (const std::string& word : words) self->add(word);
           })
      .def("__len__", &Vocabulary::size)
      .def("words", &Vocabulary::words)
      .def("numbers", [](const Vocabulary& self, const std::vector<std::string>& words) {
        std::vector<int32_t> numbers;
        for (const std::string& word : words) numbers.push_back(self.find(hash_word(word)));
        return numbers;
      });

  nb::class_<LineReader>(module, "LineReader").def("feed", [](LineReader& self, nb::bytes block) {
    without_gil([&, text = std::string_view(block.c_str(), block.size())] { self.feed(text); });
  });

  bind_alignment(module);
  bind_language_models(module);
  bind_tables(module);
  bind_index(module);
  bind_search(module);
  bind_features(module);
  bind_examples(module);
  bind_neural(module);
}
