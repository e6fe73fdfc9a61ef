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
void each_instance(const Corpus& corpus, size_t stride, Visit visit) {
  std::vector<Instance> instances;
  for (size_t number = 0; number < corpus.sentences(); number += stride) {
    SentencePair sentence(corpus, number);
    instances.clear();
    each_span(sentence, [&](int start, int end) { sentence.extract(start, end, instances); });
    for (Instance& instance : instances) visit(sentence, instance);
  }
}

}  // namespace

std::vector<uint16_t> phrase_masks(const Corpus& corpus) {
  std::vector<uint16_t> masks(corpus.source.size());
  for (size_t number = 0; number < corpus.sentences(); ++number) {
    SentencePair sentence(corpus, number);
    each_span(sentence, [&](int start, int end) {
      if (Box box; sentence.smallest_box(start, end, box))
        masks[corpus.source_starts[number] + start] |= 1 << (end - start - 1);
    });
  }
  return masks;
}

size_t estimate_instances(const Corpus& corpus) {
  size_t stride = corpus.sentences() / kSampledSentences + 1, total = 0;
  each_instance(corpus, stride, [&](const SentencePair&, const Instance&) { total += stride; });
  return total;
}

TargetCounts count_targets(const Corpus& corpus, size_t part, size_t parts) {
  std::vector<std::pair<Hash, float>> seen;
  seen.reserve(1.1 * estimate_instances(corpus) / parts);
  each_instance(corpus, 1, [&](const SentencePair& sentence, const Instance& instance) {
    Hash hash = sentence.target_hash(instance, false);
    if (scale_hash(hash, parts) == part) seen.emplace_back(hash, instance.count);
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

SourceSummary summarise_sources(const PairScorer& scorer, size_t part, size_t parts, size_t min_instances,
                                size_t limit) {
  std::vector<Instance> instances;
  instances.reserve(1.1 * estimate_instances(*scorer.corpus) / parts);
  each_instance(*scorer.corpus, 1, [&](const SentencePair& sentence, Instance& instance) {
    instance.source = sentence.source_hash(instance);
    if (scale_hash(instance.source, parts) != part) return;
    instance.target = sentence.target_hash(instance, true);
    instances.push_back(instance);
  });
  PairScorer::sort(instances);

  SourceSummary summary{std::make_shared<PairTable>(scorer.corpus->target_vocabulary, kTranslationScores),
                        {},
                        std::vector<int64_t>(kCountClasses)};
  each_run(instances, &Instance::source, [&](auto source) {
    each_run(source, &Instance::target, [&](auto pair) {
      if (size_t k = count_class(total_count(pair)); k < kCountClasses) ++summary.pairs_by_class[k];
    });
    if (source.size() >= min_instances) scorer.add_source(source, limit, *summary.table, &summary.classes);
  });
  return summary;
}
