#include "bindings/arrays.h"
#include "lm/arpa.h"
#include "lm/kneser_ney.h"

void bind_language_models(nb::module_& module) {
  nb::class_<LanguageModel>(module, "LanguageModel")
      .def("__init__",
           [](LanguageModel* self, std::shared_ptr<Vocabulary> vocabulary, nb::dict arrays) {
             auto starts = to_column<uint32_t>(arrays["order_starts"]);
             new (self) LanguageModel(vocabulary, to_column<Ngram, uint32_t>(arrays["ngrams"]),
                                      to_column<Context, uint64_t>(arrays["contexts"]), {starts.begin(), starts.end()});
           })
      .def_prop_ro("order", &LanguageModel::order)
      .def_prop_ro("vocabulary", &LanguageModel::vocabulary)
      .def("arrays",
           [](std::shared_ptr<LanguageModel> self) {
             nb::dict arrays;
             arrays["ngrams"] = lend<uint32_t>(self->ngrams(), self);
             arrays["contexts"] = lend<uint64_t>(self->contexts(), self);
             arrays["order_starts"] = to_numpy(self->order_starts());
             return arrays;
           })
      .def("sentence_scores",
           [](const LanguageModel& self, const std::vector<std::string>& words) {
             return to_numpy(self.sentence_scores(words));
           })
      .def("text_scores", &LanguageModel::text_scores, ReleaseGil())
      .def("row_scores",
           [](const LanguageModel& self, Array<int32_t> words) {
             return to_numpy(without_gil([&] { return self.row_scores(view(words), words.shape(1)); }));
           })
      .def("rows", [](const LanguageModel& self, int order) {
        NgramRows rows = without_gil([&] { return self.rows(order); });
        return nb::make_tuple(to_numpy(std::move(rows.words)).attr("reshape")(-1, order),
                              to_numpy(std::move(rows.log_probabilities)), to_numpy(std::move(rows.backoffs)));
      });

  nb::class_<NgramCollector>(module, "NgramCollector")
      .def(nb::init<std::shared_ptr<Vocabulary>>())
      .def("add",
           [](NgramCollector& self, Array<int32_t> words, Array<float> log_probabilities, Array<float> backoffs) {
             size_t rows = words.shape(0), order = words.shape(1);
             if (log_probabilities.size() != rows || backoffs.size() != rows)
               throw std::invalid_argument("expected one score per row");
             without_gil([&] {
               for (size_t row = 0; row < rows; ++row)
                 self.add(view(words).subspan(row * order, order), log_probabilities.data()[row], backoffs.data()[row]);
             });
           })
      .def("compile", &NgramCollector::compile, ReleaseGil());

  nb::class_<ArpaReader, LineReader>(module, "ArpaReader")
      .def(nb::init<>())
      .def("finish", &ArpaReader::finish, ReleaseGil());

  module.def("estimate_kneser_ney", [](nb::handle text, std::shared_ptr<Vocabulary> vocabulary, int order,
                                       int longest_unpruned) {
    NumberedText numbered = to_text(text);
    Estimate estimate = without_gil([&] { return estimate_kneser_ney(numbered, vocabulary, order, longest_unpruned); });
    return std::pair(estimate.model, estimate.guessed_lengths);
  });

  module.def("format_arpa", [](const Vocabulary& vocabulary, Array<int32_t> words, Array<float> log_probabilities,
                               Array<float> backoffs) {
    return to_bytes(without_gil(
        [&] { return format_arpa(vocabulary, view(words), words.shape(1), view(log_probabilities), view(backoffs)); }));
  });
}
