#include "index/index.h"

#include <bit>
#include <ranges>

namespace {

using Pattern = std::vector<int32_t>;  // a source side, in words of the input and gaps
constexpr int32_t kUnnumberedGap = -1;

// Words [start, end) of the input or of the corpus.
struct Span {
  uint32_t start, end;
  auto operator<=>(const Span&) const = default;
};

class Lookup {
 public:
  Lookup(const Index& index, const std::vector<std::string>& tokens, int max_span)
      : index_(index),
        corpus_(*index.scorer->corpus),
        candidates_(Sentence(tokens), kTranslationScores),
        max_span_(max_span) {
    const Vocabulary& words = *input().vocabulary;
    for (size_t word = 0; word < words.size(); ++word)
      corpus_ids_.push_back(corpus_.source_vocabulary->find(words.hash(word)));
  }

  Candidates run(const Candidates* known) {
    if (known)
      for (const Group& group : known->groups) seen_.insert(group.source);
    if (corpus_.hierarchical) find_rules();
    else find_phrases();
    extract_wanted();
    return std::move(candidates_);
  }

 private:
  const Sentence& input() const { return candidates_.sentence; }
  bool is_phrase(uint32_t start, uint32_t end) const { return index_.masks[start] >> (end - start - 1) & 1; }

  // The suffixes that go on with `word` after `depth` words.
  std::span<const uint32_t> narrow(std::span<const uint32_t> suffixes, int depth, int32_t word) const {
    if (corpus_ids_[word] <= 0) return {};
    return std::ranges::equal_range(suffixes, corpus_ids_[word], {},
                                    [&](uint32_t at) { return corpus_.source[at + depth]; });
  }
  std::span<const uint32_t> all_suffixes() const { return index_.suffixes.slice(0, index_.suffixes.size()); }

  // Adds a stored source side at once. Returns whether the pattern is new and must be extracted.
  bool want(const Pattern& pattern) {
    Hash hash = kEmptyPhrase;
    for (int32_t symbol : pattern) hash = extend(hash, input().hash(symbol));
    if (!seen_.insert(hash).second) return false;
    int64_t source = index_.stored->find(hash);
    if (source >= 0) {
      candidates_.add(index_.stored, source, pattern);
      return false;
    }
    wanted_.insert(hash, patterns_.size());
    patterns_.push_back(pattern);
    return true;
  }
  // Notes a span of the corpus from which a wanted pattern may be cut.
  void touch(uint32_t start, uint32_t end) {
    if (is_phrase(start, end) || (corpus_.empty_targets && end == start + 1)) touched_.push_back({start, end});
  }

  void find_phrases() {
    for (int start = 0; start < input().size(); ++start) {
      auto suffixes = all_suffixes();
      Pattern pattern;
      for (int end = start; end < std::min(input().size(), start + kMaxPhraseLength); ++end) {
        suffixes = narrow(suffixes, pattern.size(), input().words[end]);
        if (suffixes.empty()) break;
        pattern.push_back(input().words[end]);
        if (!want(pattern)) continue;
        for (uint32_t at : suffixes) {
          __builtin_prefetch(&index_.masks[at]);
          __builtin_prefetch(&corpus_.source[at]);
        }
        for (uint32_t at : suffixes) touch(at, at + pattern.size());
      }
    }
  }

  void find_rules() {
    input_ids_.assign(corpus_.source_vocabulary->size(), -1);
    std::vector<std::vector<Span>> matches(corpus_ids_.size());
    for (uint32_t i = 0; i < input().words.size(); ++i) matches[input().words[i]].push_back({i, i + 1});
    for (size_t word = 0; word < corpus_ids_.size(); ++word)
      if (corpus_ids_[word] > 0) input_ids_[corpus_ids_[word]] = word;
    for (int32_t word = 0; word < static_cast<int32_t>(matches.size()); ++word) {
      std::vector<Span> occurrences;
      for (uint32_t at : narrow(all_suffixes(), 0, word)) occurrences.push_back({at, at + 1});
      if (!occurrences.empty()) grow({word}, 0, matches[word], occurrences);
    }
  }

  // `core` starts and ends with a word, and has these matches in the input and occurrences in the corpus.
  void grow(const Pattern& core, int gaps, const std::vector<Span>& matches, const std::vector<Span>& occurrences) {
    for (int leading : {0, 1})
      for (int trailing : {0, 1})
        if (gaps + leading + trailing <= kMaxGaps && core.size() + leading + trailing <= kMaxRuleSymbols)
          add_edge_gaps(core, leading, trailing, matches, occurrences);
    if (core.size() == kMaxRuleSymbols) return;

    // A child goes on with a word of the input, at once or after a gap.
    auto child_of = [](int32_t word, bool after_gap) -> size_t { return 2 * word + after_gap; };
    bool may_gap = gaps < kMaxGaps && core.size() + 2 <= kMaxRuleSymbols;
    std::vector<std::vector<Span>> child_matches(2 * corpus_ids_.size()), child_occurrences(child_matches.size());
    for (Span match : matches) {
      uint32_t limit = std::min<uint32_t>(match.start + max_span_, input().size());
      if (!may_gap) limit = std::min(limit, match.end + 1);
      for (uint32_t next = match.end; next < limit; ++next)
        child_matches[child_of(input().words[next], next > match.end)].push_back({match.start, next + 1});
    }
    for (Span at : occurrences) {
      auto follow = [&](uint32_t next) {
        int word = input_ids_[corpus_.source[next]];
        if (word < 0 || next - at.start >= kMaxPhraseLength) return;
        size_t child = child_of(word, next > at.end);
        if (!child_matches[child].empty()) child_occurrences[child].push_back({at.start, next + 1});
      };
      follow(at.end);
      if (!may_gap) continue;
      // A gap can be any phrase that starts here.
      for (unsigned ends = index_.masks[at.end] >> (kMinGapWords - 1); ends; ends &= ends - 1)
        follow(at.end + kMinGapWords + std::countr_zero(ends));
    }
    for (size_t child = 0; child < child_matches.size(); ++child) {
      if (child_occurrences[child].empty()) continue;
      bool after_gap = child % 2;
      Pattern longer = core;
      if (after_gap) longer.push_back(kUnnumberedGap);
      longer.push_back(child / 2);
      grow(longer, after_gap ? gaps + 1 : gaps, child_matches[child], child_occurrences[child]);
    }
  }

  // Wants the pattern with `leading` gaps before it and `trailing` after it, each 0 or 1.
  void add_edge_gaps(Pattern pattern, uint32_t leading, uint32_t trailing, const std::vector<Span>& matches,
                     const std::vector<Span>& occurrences) {
    auto leaves_room = [&](Span match) {
      return match.start >= leading && match.end + trailing <= input().words.size() &&
             match.end - match.start + leading + trailing <= max_span_;
    };
    if (std::ranges::none_of(matches, leaves_room)) return;
    if (leading) pattern.insert(pattern.begin(), kUnnumberedGap);
    if (trailing) pattern.push_back(kUnnumberedGap);
    int gap = 0;
    for (int32_t& symbol : pattern)
      if (is_gap(symbol)) symbol = gap_symbol(gap++);
    if (!want(pattern)) return;

    for (Span at : occurrences) {
      uint32_t room = kMaxPhraseLength - (at.end - at.start);
      uint32_t most_before = leading ? std::min(room, at.start) : 0;
      for (uint32_t before = leading ? kMinGapWords : 0; before <= most_before; ++before) {
        if (leading && !is_phrase(at.start - before, at.start)) continue;
        if (!trailing) {
          touch(at.start - before, at.end);
          continue;
        }
        for (uint32_t after = kMinGapWords; after <= room - before; ++after)
          if (is_phrase(at.end, at.end + after)) touch(at.start - before, at.end + after);
      }
    }
  }

  // Every occurrence of a wanted pattern lies in a touched span, and each span is extracted once, so counts are exact.
  void extract_wanted() {
    std::sort(touched_.begin(), touched_.end());
    touched_.erase(std::unique(touched_.begin(), touched_.end()), touched_.end());
    std::vector<Occurrence> all, kept;
    std::vector<int64_t> starts;
    for (Span span : touched_) starts.push_back(span.start);
    const std::vector<uint32_t> numbers = corpus_.sentences_at(std::move(starts));
    for (size_t i = 0; i < touched_.size(); ++i) {
      const Span span = touched_[i];
      const uint32_t offset = corpus_.source_starts[numbers[i]];
      SentencePair sentence(corpus_, numbers[i]);
      all.clear();
      sentence.extract(span.start - offset, span.end - offset, all);
      for (Occurrence& occurrence : all) {
        occurrence.source = sentence.source_hash(occurrence);
        if (!wanted_.find(occurrence.source)) continue;
        occurrence.target = sentence.target_hash(occurrence, true);
        kept.push_back(occurrence);
      }
    }
    PairScorer::sort(kept);
    auto table = std::make_shared<PairTable>(corpus_.target_vocabulary, kTranslationScores);
    each_run(kept, &Occurrence::source, [&](auto run) {
      index_.scorer->prefetch_counts(run);
      index_.scorer->add_source(run, 0, *table, nullptr);
      candidates_.add(table, table->source_hashes.size() - 1, patterns_[*wanted_.find(run[0].source)]);
    });
  }

  const Index& index_;
  const Corpus& corpus_;
  Candidates candidates_;
  uint32_t max_span_;
  std::vector<int32_t> corpus_ids_;  // by word of the input
  std::vector<int16_t> input_ids_;   // by word of the corpus
  HashMap<bool> seen_;
  HashMap<uint32_t> wanted_;
  std::vector<Pattern> patterns_;
  std::vector<Span> touched_;
};

}  // namespace

Candidates Index::lookup(const std::vector<std::string>& tokens, int max_span, const Candidates* known) const {
  return Lookup(*this, tokens, max_span).run(known);
}
