#include "index/index.h"

#include "bindings/arrays.h"
#include "common/suffixes.h"
#include "index/corpus_pass.h"
#include "index/link_strengths.h"
#include "index/near.h"

namespace {

using Texts = std::vector<std::string>;

Fields views(const Texts& texts) { return {texts.begin(), texts.end()}; }

}  // namespace

void bind_index(nb::module_& module) {
  module.def("sorted_suffixes", [](nb::handle text) {
    NumberedText numbered = to_text(text);
    Words tokens(numbered.tokens.data(), numbered.tokens.size());
    return to_numpy(without_gil([&] { return sorted_suffixes(tokens, numbered.vocabulary_size, kMaxPhraseLength); }));
  });

  nb::class_<Corpus>(module, "Corpus")
      .def(
          "__init__",
          [](Corpus* self, nb::dict arrays, std::shared_ptr<Vocabulary> source_words,
             std::shared_ptr<Vocabulary> target_words, bool hierarchical, bool empty_targets) {
            new (self) Corpus{to_column<int32_t>(arrays["source"]),
                              to_column<int32_t>(arrays["target"]),
                              to_column<int64_t>(arrays["source_starts"]),
                              to_column<int64_t>(arrays["target_starts"]),
                              to_column<int64_t>(arrays["link_starts"]),
                              to_column<Link, uint8_t>(arrays["links"]),
                              source_words,
                              target_words,
                              hierarchical,
                              empty_targets};
          },
          "arrays"_a, "source_words"_a, "target_words"_a, "hierarchical"_a, "empty_targets"_a)
      .def("phrase_masks", [](const Corpus& self) { return to_numpy(without_gil([&] { return phrase_masks(self); })); })
      .def("estimate_occurrences", estimate_occurrences, ReleaseGil())
      .def("count_targets", [](const Corpus& self, size_t part, size_t parts) {
        TargetCounts result = without_gil([&] { return count_targets(self, part, parts); });
        return nb::make_tuple(to_numpy(std::move(result.hashes)), to_numpy(std::move(result.counts)));
      });

  nb::class_<PairScorer>(module, "PairScorer")
      .def("__init__",
           [](PairScorer* self, std::shared_ptr<Corpus> corpus, nb::dict arrays, std::vector<double> discounts) {
             new (self) PairScorer{
                 corpus,
                 {to_column<int64_t>(arrays["lexicon_starts"]), to_column<int32_t>(arrays["lexicon_targets"]),
                  to_column<float>(arrays["target_given_source"]), to_column<float>(arrays["source_given_target"])},
                 to_column<Hash>(arrays["target_hashes"]),
                 to_column<float>(arrays["target_counts"]),
                 std::move(discounts)};
           })
      .def("link_strengths",
           [](const PairScorer& self, const Texts& source, const Texts& target) {
             return to_numpy(LinkStrengths(self, views(source), views(target)).values);
           })
      .def("lexicon_scores",
           [](const PairScorer& self, const Texts& source, const Texts& hypotheses) {
             return to_numpy(without_gil([&] { return lexicon_scores(self, views(source), views(hypotheses)); }));
           })
      .def("corrected_links",
           [](const PairScorer& self, const Texts& source, const Texts& target, WordLinks links) {
             return corrected_links(self, views(source), views(target), std::move(links));
           })
      .def("summarise_sources",
           [](const PairScorer& self, size_t part, size_t parts, size_t min_occurrences, size_t limit) {
             SourceSummary summary =
                 without_gil([&] { return summarise_sources(self, part, parts, min_occurrences, limit); });
             return nb::make_tuple(summary.table, to_numpy(std::move(summary.classes)),
                                   to_numpy(std::move(summary.pairs_by_class)));
           });

  nb::class_<Index>(module, "Index")
      .def("__init__",
           [](Index* self, std::shared_ptr<PairScorer> scorer, std::shared_ptr<PairTable> stored, nb::dict arrays) {
             new (self) Index{scorer, stored, to_column<uint32_t>(arrays["suffixes"]),
                              to_column<uint16_t>(arrays["phrase_masks"])};
           })
      .def("lookup", &Index::lookup, "tokens"_a, "max_span"_a, "known"_a = nb::none(), ReleaseGil())
      .def("near", [](const Index& self, const std::vector<std::string>& tokens, float least_rate, size_t most) {
        auto found = without_gil([&] { return near_sentences(self, tokens, least_rate, most); });
        return to_numpy<NearSentence, int32_t>(std::move(found));
      });
}
