#include "index/corpus_pass.h"

namespace {

constexpr size_t kCountClasses = 11, kSampledSentences = 2000;

template <class Visit>
void each_span(const SentencePair& sentence, Visit visit) {
  int length = sentence.source.size();
  for (int start = 0; start < length; ++start)
    for (int end = start + 1; end <= std::min(length, start + kMaxPhraseLength); ++end) visit(start, end);
}

template <class Visit>
void each_occurrence(const Corpus& corpus, size_t stride, Visit visit) {
  std::vector<Occurrence> occurrences;
  for (size_t number = 0; number < corpus.sentences(); number += stride) {
    SentencePair sentence(corpus, number);
    occurrences.clear();
    each_span(sentence, [&](int start, int end) { sentence.extract(start, end, occurrences); });
    for (Occurrence& occurrence : occurrences) visit(sentence, occurrence);
  }
}

// Those whose source side is in a part of the hash range, with both hashes.
std::vector<Occurrence> occurrences_in_part(const Corpus& corpus, size_t part, size_t parts) {
  std::vector<Occurrence> kept, extracted;
  kept.reserve(1.2 * estimate_occurrences(corpus) / parts);
  std::array<Hash, kMaxSentenceLength> word_hashes;
  for (size_t number = 0; number < corpus.sentences(); ++number) {
    SentencePair sentence(corpus, number);
    std::ranges::transform(sentence.source, word_hashes.begin(),
                           [&](int32_t word) { return corpus.source_vocabulary->hash(word); });
    extracted.clear();
    Hash phrase = kEmptyPhrase;
    each_span(sentence, [&](int start, int end) {
      // A phrase's hash is known beforehand, so most spans need no extracting.
      phrase = extend(end == start + 1 ? kEmptyPhrase : phrase, word_hashes[end - 1]);
      if (corpus.hierarchical || scale_hash(phrase, parts) == part) sentence.extract(start, end, extracted);
    });
    for (Occurrence& occurrence : extracted) {
      occurrence.source = sentence.source_hash(occurrence);
      if (scale_hash(occurrence.source, parts) != part) continue;
      occurrence.target = sentence.target_hash(occurrence, true);
      kept.push_back(occurrence);
    }
  }
  return kept;
}

}  // namespace

std::vector<uint16_t> phrase_masks(const Corpus& corpus) {
  std::vector<uint16_t> masks(corpus.source.size());
  for (size_t number = 0; number < corpus.sentences(); ++number) {
    SentencePair sentence(corpus, number);
    each_span(sentence, [&](int start, int end) {
      Box box;
      if (sentence.smallest_box(start, end, box)) masks[corpus.source_starts[number] + start] |= 1 << (end - start - 1);
    });
  }
  return masks;
}

size_t estimate_occurrences(const Corpus& corpus) {
  size_t stride = corpus.sentences() / kSampledSentences + 1, total = 0;
  each_occurrence(corpus, stride, [&](const SentencePair&, const Occurrence&) { total += stride; });
  return total;
}

TargetCounts count_targets(const Corpus& corpus, size_t part, size_t parts) {
  std::vector<std::pair<Hash, float>> seen;
  seen.reserve(1.1 * estimate_occurrences(corpus) / parts);
  each_occurrence(corpus, 1, [&](const SentencePair& sentence, const Occurrence& occurrence) {
    Hash hash = sentence.target_hash(occurrence, false);
    if (scale_hash(hash, parts) == part) seen.emplace_back(hash, occurrence.count);
  });
  std::sort(seen.begin(), seen.end());

  TargetCounts result;
  for (size_t first = 0, last = 0; first < seen.size(); first = last) {
    double count = 0;
    while (last < seen.size() && seen[last].first == seen[first].first) count += seen[last++].second;
    if (last - first == 1) continue;
    result.hashes.push_back(seen[first].first);
    result.counts.push_back(count);
  }
  return result;
}

SourceSummary summarise_sources(const PairScorer& scorer, size_t part, size_t parts, size_t min_occurrences,
                                size_t limit) {
  std::vector<Occurrence> occurrences = occurrences_in_part(*scorer.corpus, part, parts);
  PairScorer::sort(occurrences);

  SourceSummary summary{std::make_shared<PairTable>(scorer.corpus->target_vocabulary, kTranslationScores),
                        {},
                        std::vector<int64_t>(kCountClasses)};
  each_run(occurrences, &Occurrence::source, [&](auto source) {
    each_run(source, &Occurrence::target, [&](auto pair) {
      size_t rounded = count_class(total_count(pair));
      if (rounded < kCountClasses) ++summary.pairs_by_class[rounded];
    });
    if (source.size() >= min_occurrences) scorer.add_source(source, limit, *summary.table, &summary.classes);
  });
  return summary;
}
