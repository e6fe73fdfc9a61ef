#include "bindings/arrays.h"
#include "tables/text_table.h"

namespace {

// With the name of its file, and the type that numpy gives it.
template <class Visit>
void each_column(PairTable& table, Visit visit) {
  visit("source_hashes", table.source_hashes, Hash{});
  visit("pair_starts", table.pair_starts, int64_t{});
  visit("source_starts", table.source_starts, int64_t{});
  visit("source_words", table.source_words, int32_t{});
  visit("target_starts", table.target_starts, int64_t{});
  visit("target_words", table.target_words, int32_t{});
  visit("link_starts", table.link_starts, int64_t{});
  visit("links", table.links, uint8_t{});
  visit("scores", table.scores, float{});
  visit("reordering", table.reordering, float{});
  visit("origin_starts", table.occurrence_starts, int64_t{});
  visit("origins", table.occurrence_sentences, uint32_t{});
  visit("origin_counts", table.occurrence_counts, float{});
}

std::vector<std::string> spell(std::span<const int32_t> symbols, const Vocabulary& words) {
  std::vector<std::string> text;
  for (int32_t symbol : symbols)
    text.push_back(is_gap(symbol) ? "[X" + std::to_string(-symbol) + "]" : words.word(symbol));
  return text;
}

template <class T>
std::vector<T> copy(std::span<const T> values) {
  return {values.begin(), values.end()};
}

nb::tuple describe_pair(const Candidates& self, size_t row) {
  const Group& group = self.group_of(row);
  const PairTable& table = *group.table;
  size_t pair = group.pair(row - group.row);
  std::vector<float> scores = copy(table.scores_of(pair).first(self.table_width));
  for (float score : self.extra_of(row)) scores.push_back(score);
  std::vector<std::pair<int, int>> links;
  for (Link link : table.links_of(pair)) links.emplace_back(link.source, link.target);
  return nb::make_tuple(spell(group.pattern, *self.sentence.vocabulary), spell(table.target(pair), *table.vocabulary),
                        scores, copy(table.reordering_of(pair)), links);
}

enum RuleType : uint8_t { kPhrasePair, kRuleWithGaps, kEmptyTarget };

std::vector<uint8_t> rule_types(const Candidates& self) {
  std::vector<uint8_t> types;
  for (const Group& group : self.groups) {
    bool has_gaps = std::ranges::any_of(group.pattern, is_gap);
    for (size_t i = 0; i < group.count; ++i) {
      if (has_gaps) types.push_back(kRuleWithGaps);
      else if (group.table->target(group.pair(i)).empty()) types.push_back(kEmptyTarget);
      else types.push_back(kPhrasePair);
    }
  }
  return types;
}

nb::tuple to_arrays(Occurrences occurrences) {
  return nb::make_tuple(to_numpy(std::move(occurrences.sentences)), to_numpy(std::move(occurrences.counts)),
                        to_numpy(std::move(occurrences.pair_starts)), to_numpy(std::move(occurrences.source_starts)));
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<PairTable>(module, "PairTable")
      .def(nb::init<std::shared_ptr<Vocabulary>, size_t>())
      .def("__init__",
           [](PairTable* self, std::shared_ptr<Vocabulary> vocabulary, size_t width, nb::dict arrays) {
             each_column(*new (self) PairTable(vocabulary, width),
                         [&]<class T, class Scalar>(const char* name, Column<T>& column, Scalar) {
                           column = to_column<T, Scalar>(arrays[name]);
                         });
           })
      .def_prop_ro("sources", [](const PairTable& self) { return self.source_hashes.size(); })
      .def("arrays", [](std::shared_ptr<PairTable> self) {
        nb::dict arrays;
        each_column(*self, [&]<class Scalar>(const char* name, auto& column, Scalar) {
          arrays[name] = lend<Scalar>(column, self);
        });
        return arrays;
      });

  nb::class_<Candidates>(module, "Candidates")
      .def_static("whole", [](std::shared_ptr<PairTable> table, std::shared_ptr<Vocabulary> source_words, size_t first,
                              size_t last) { return Candidates::whole(table, source_words, first, last); })
      .def("__len__", &Candidates::size)
      .def("pair", describe_pair)
      .def("rule_types", [](const Candidates& self) { return to_numpy(rule_types(self)); })
      .def("occurrences",
           [](const Candidates& self) { return to_arrays(without_gil([&] { return self.occurrences(); })); })
      .def("sampled_occurrences",
           [](const Candidates& self, size_t most, Array<uint32_t> kept) {
             return to_arrays(without_gil([&] { return self.sampled_occurrences(most, view(kept)); }));
           })
      .def(
          "with_columns",
          [](const Candidates& self, Array<float> values, bool keep) {
            return self.with_columns(copy(view(values)), values.shape(1), keep);
          },
          "values"_a, "keep_table_scores"_a = true)
      .def("source_sums",
           [](const Candidates& self, Array<int64_t> weights) {
             return to_numpy(without_gil([&] { return self.source_sums(view(weights)); }));
           })
      .def("target_sums",
           [](const Candidates& self, Array<int64_t> weights) {
             return to_numpy(without_gil([&] { return self.target_sums(view(weights)); }));
           })
      .def("target_lengths", [](const Candidates& self) { return to_numpy(self.target_lengths()); })
      .def("followed_by", &Candidates::followed_by, "other"_a, "first_sentence"_a)
      .def("select",
           [](const Candidates& self, Array<int64_t> rows) {
             return without_gil([&] {
               if (!std::ranges::is_sorted(view(rows))) throw std::invalid_argument("expected sorted rows");
               return self.select(view(rows));
             });
           })
      .def("find", &Candidates::find, "source"_a, "target"_a)
      .def("rows_within",
           [](const Candidates& self, const std::vector<std::string>& words) {
             return to_numpy(without_gil([&] { return self.rows_within(words); }));
           })
      .def("join", &Candidates::join, "other"_a, "fill"_a = std::vector<float>(), ReleaseGil())
      .def(
          "format",
          [](const Candidates& self, bool hierarchical, bool links) {
            return to_bytes(without_gil([&] { return format_table(self, hierarchical, links); }));
          },
          "hierarchical"_a, "links"_a = false);

  nb::class_<TextTable, LineReader>(module, "TextTable")
      .def(nb::init<size_t, bool>(), "width"_a, "hierarchical"_a)
      .def("finish", &TextTable::finish, ReleaseGil())
      .def("lookup", &TextTable::lookup, "tokens"_a, "max_span"_a, ReleaseGil());
  nb::class_<ReorderingTable, LineReader>(module, "ReorderingTable").def(nb::init<>());
  nb::class_<ReorderingWriter>(module, "ReorderingWriter")
      .def(nb::init<>())
      .def("format",
           [](ReorderingWriter& self, const Candidates& candidates) { return to_bytes(self.format(candidates)); });
}
