#include "search/search.h"

#include "bindings/arrays.h"

namespace {

void check_table(const Scoring& scoring, const TableUse& use) {
  if (use.candidates->width() > use.columns.size())
    throw std::invalid_argument("a table has more scores than there are weights for");
  for (size_t column : use.columns)
    if (column >= scoring.width()) throw std::invalid_argument("a table's column has no weight");
}

nb::tuple search(const Scoring& scoring, const SearchSettings& settings, const std::vector<TableUse>& tables,
                 const Constraints& constraints, const Glue* glue) {
  int length = tables.at(0).candidates->sentence.size();
  if (length > kMaxInputLength) throw std::length_error("the sentence is too long");
  if (!constraints.fits(length, settings.max_span, scoring.width()))
    throw std::invalid_argument("a constraint does not fit the sentence");
  for (const TableUse& use : tables) check_table(scoring, use);
  Nbest nbest = without_gil([&] {
    if (glue) return search_chart(scoring, settings, tables, constraints, *glue);
    return search_phrases(scoring, settings, tables, constraints);
  });
  return nb::make_tuple(nbest.texts, to_numpy(std::move(nbest.features)), to_numpy(std::move(nbest.totals)),
                        to_numpy<Step, int32_t>(std::move(nbest.steps)));
}

Candidates prune(const Scoring& scoring, const TableUse& use) {
  check_table(scoring, use);
  std::vector<int64_t> rows;
  for (const Group& group : use.candidates->groups)
    for (uint32_t pair : best_pairs(scoring, use, group)) rows.push_back(group.row + pair);
  return use.candidates->select(rows);
}

}  // namespace

void bind_search(nb::module_& module) {
  module.attr("MAX_INPUT_LENGTH") = kMaxInputLength;
  module.attr("MAX_LANGUAGE_MODELS") = kMaxLanguageModels;
  using Values = std::vector<double>;

  nb::class_<Network>(module, "Network").def(nb::init<Values, Values, Values, double, Values>());
  nb::class_<LanguageModels>(module, "LanguageModels").def(nb::init<std::vector<std::shared_ptr<LanguageModel>>>());
  nb::class_<Columns>(module, "Columns")
      .def(nb::init<int, int, int, int, int, std::vector<int>>(), "word_penalty"_a, "phrase_penalty"_a, "unknown"_a,
           "distortion"_a, "reordering"_a, "language_models"_a);
  nb::class_<SearchSettings>(module, "SearchSettings")
      .def(nb::init<size_t, size_t, size_t, size_t, float, int, int, bool, bool>(), "pop_limit"_a, "stack_size"_a,
           "span_options"_a, "nbest"_a, "beam"_a, "distortion_limit"_a, "max_span"_a, "distinct"_a, "drop_unknown"_a);
  nb::class_<TableUse>(module, "TableUse")
      .def(nb::init<std::shared_ptr<Candidates>, std::vector<int>, size_t, bool>(), "candidates"_a, "columns"_a,
           "limit"_a, "in_file_order"_a = false);
  nb::class_<Glue>(module, "Glue")
      .def(nb::init<int, std::vector<float>, std::vector<float>, std::vector<float>>(), "column"_a, "start"_a, "end"_a,
           "join"_a);
  nb::class_<GivenTranslation>(module, "GivenTranslation").def(nb::init<int, int, std::vector<std::string>, float>());
  nb::enum_<Rivals>(module, "Rivals")
      .value("ALL", Rivals::kAll)
      .value("NONE", Rivals::kNone)
      .value("AGREEING", Rivals::kAgreeing);
  nb::class_<Constraints>(module, "Constraints")
      .def(nb::init<std::vector<GivenTranslation>, std::vector<int>, Rivals, std::vector<int>,
                    std::vector<std::pair<int, int>>>());

  nb::class_<Scoring>(module, "Scoring")
      .def(nb::init<std::shared_ptr<LanguageModels>, std::shared_ptr<ReorderingTable>, std::shared_ptr<Network>,
                    Columns, std::vector<float>, bool>(),
           "lms"_a, "reordering"_a.none(), "network"_a.none(), "columns"_a, "weights"_a,
           "needs_whole_sentence"_a = false)
      .def("prune", prune, ReleaseGil())
      .def("search", search, "settings"_a, "tables"_a, "constraints"_a, "glue"_a.none());
}
