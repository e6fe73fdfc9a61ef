// In a suffix array, the occurrences of an n-gram are a run, and so are the n-grams of one history.
#include "lm/kneser_ney.h"

#include <array>
#include <optional>
#include <stdexcept>
#include <utility>

#include "common/suffixes.h"
#include "lm/compiling.h"

namespace {

constexpr int32_t kUnknown = 0, kStart = 1, kEnd = 2;  // <unk> is in no text, so 0 can still part the sentences

using Discounts = std::array<double, 4>;  // for counts of 0, 1, 2, and 3 or more
constexpr Discounts kFallbackDiscounts{0, 0.5, 1, 1.5};

// The occurrences of one n-gram.
struct Run {
  std::span<const uint32_t> positions;
  size_t adjusted;  // how many different words precede it; its raw count at the top order, or at a sentence's start
  bool starts_history;
};

std::optional<Discounts> discounts_for(const std::array<double, 5>& with_count) {
  if (!with_count[1] || !with_count[2] || !with_count[3]) return {};
  Discounts discounts{};
  double share = with_count[1] / (with_count[1] + 2 * with_count[2]);
  for (int count = 1; count <= 3; ++count) {
    discounts[count] = count - (count + 1) * share * with_count[count + 1] / with_count[count];
    if (discounts[count] < 0) return {};
  }
  return discounts;
}

class Estimator {
 public:
  Estimator(const NumberedText& text, size_t words, int order, int longest_unpruned)
      : words_(words), order_(order), longest_unpruned_(longest_unpruned) {
    text_.reserve(text.tokens.size() + 2 * text.sentences() + 1);
    text_.push_back(0);
    for (size_t row = 0; row < text.sentences(); ++row) {
      text_.push_back(kStart);
      for (int32_t word : text[row]) text_.push_back(word + kEnd);
      text_.insert(text_.end(), {kEnd, 0});
    }
    if (text_.size() > UINT32_MAX) throw std::invalid_argument("more than 4 billion words");
    suffixes_ = sorted_suffixes(text_, words, order);
    measure_suffixes();
  }

  std::vector<NgramNode> nodes(std::vector<int>& guessed_lengths) {
    std::vector<Discounts> discounts;
    size_t kept = 2, last_end = last_ngram_end();
    for (int length = 1; length <= order_; ++length) {
      auto estimated = discounts_for(counts_of_counts(length, last_end, kept));
      if (!estimated) guessed_lengths.push_back(length);
      discounts.push_back(estimated.value_or(kFallbackDiscounts));
    }
    nodes_.reserve(kept);
    node_at_.resize(text_.size());
    for (int length = 1; length <= order_; ++length) add_ngrams(length, discounts[length - 1]);
    nodes_.push_back({0, 0, kUnknown, nodes_[0].backoff + uniform_score(), 0, 1});
    return std::move(nodes_);
  }

 private:
  float uniform_score() const { return -std::log(words_ - 1.0); }
  bool is_kept(const Run& run, int length) const { return length <= longest_unpruned_ || run.positions.size() > 1; }

  void measure_suffixes() {
    reach_.resize(suffixes_.size());
    shared_.resize(suffixes_.size());
    for (size_t i = 0; i < suffixes_.size(); ++i) {
      const int32_t *words = &text_[suffixes_[i]], *before = &text_[i ? suffixes_[i - 1] : 0];
      int reach = 0, shared = 0;
      while (reach < order_ && words[reach]) ++reach;
      while (shared < reach && words[shared] == before[shared]) ++shared;
      reach_[i] = reach;
      shared_[i] = shared;
    }
  }

  template <class Visit>
  void each_ngram(int length, Visit visit) const {
    std::vector<size_t> met_in(words_, SIZE_MAX);
    for (size_t first = 0, last = 0; first < suffixes_.size(); first = last) {
      for (last = first + 1; last < suffixes_.size() && shared_[last] >= length;) ++last;
      if (reach_[first] < length) continue;
      Run run{std::span(suffixes_).subspan(first, last - first), last - first, shared_[first] < length - 1};
      if (text_[run.positions[0]] == kStart) {
        if (length == 1) run.adjusted = 0;
      } else if (length < order_) {
        run.adjusted = 0;
        for (uint32_t at : run.positions) run.adjusted += std::exchange(met_in[text_[at - 1]], first) != first;
      }
      visit(run);
    }
  }

  // Where the n-gram ends that `lmplz` sorts last. It counts that one's suffixes raw when it sets discounts.
  size_t last_ngram_end() const {
    size_t last = 0;
    for (size_t end = 1; end < text_.size(); ++end) {
      int back = 0;
      while (back + 1 < order_ && text_[end - back] == text_[last - back] && text_[end - back] > kStart) ++back;
      if (text_[end - back] > text_[last - back]) last = end;
    }
    return last;
  }

  // `kept` gains the number of n-grams that will be.
  std::array<double, 5> counts_of_counts(int length, size_t last_end, size_t& kept) const {
    std::array<double, 5> with_count{};
    each_ngram(length, [&](const Run& run) {
      bool is_last = std::ranges::find(run.positions, last_end + 1 - length) != run.positions.end();
      size_t count = is_last ? run.positions.size() : run.adjusted;
      if (count < with_count.size()) ++with_count[count];
      kept += is_kept(run, length);
    });
    return with_count;
  }

  void add_ngrams(int length, const Discounts& discounts) {
    std::vector<uint32_t> longer_at(length < order_ ? text_.size() : 0);
    std::vector<Run> runs;
    each_ngram(length, [&](const Run& run) {
      if (run.starts_history) {
        add_history(runs, length, discounts, longer_at);
        runs.clear();
      }
      runs.push_back(run);
    });
    add_history(runs, length, discounts, longer_at);
    node_at_ = std::move(longer_at);
  }

  // The n-grams that differ only in their last word.
  void add_history(std::span<const Run> runs, int length, const Discounts& discounts,
                   std::vector<uint32_t>& longer_at) {
    if (std::ranges::none_of(runs, [&](const Run& run) { return is_kept(run, length); })) return;
    auto discount = [&](const Run& run) { return discounts[std::min<size_t>(run.adjusted, 3)]; };
    double total = 0, spared = 0;
    for (const Run& run : runs) {
      total += run.adjusted;
      spared += is_kept(run, length) ? discount(run) : run.adjusted;
    }
    uint32_t history = node_at_[runs[0].positions[0]];
    nodes_[history].backoff = table_log(spared / total);
    for (const Run& run : runs) {
      if (!is_kept(run, length)) continue;
      uint32_t at = run.positions[0], word = text_[at + length - 1], suffix = node_at_[at + 1];
      double lower = std::exp(double{length == 1 ? uniform_score() : nodes_[suffix].score});
      double probability = word == kStart ? 1 : (run.adjusted - discount(run) + spared * lower) / total;
      uint32_t node = append_node(nodes_, {history, suffix, word, table_log(probability), 0, uint8_t(length)});
      if (length == order_) continue;
      for (uint32_t position : run.positions) longer_at[position] = node;
    }
  }

  // ARPA files have no minus infinity.
  static float table_log(double probability) { return std::log(std::clamp(probability, 1e-99, 1.0)); }

  size_t words_;
  int order_, longest_unpruned_;
  std::vector<int32_t> text_;
  std::vector<uint32_t> suffixes_;
  std::vector<uint8_t> reach_, shared_;  // per suffix: its words, and those that the one before has too
  std::vector<uint32_t> node_at_;  // per position: the n-gram that starts there, of the length that was last added
  std::vector<NgramNode> nodes_{1};
};

}  // namespace

Estimate estimate_kneser_ney(const NumberedText& text, std::shared_ptr<Vocabulary> vocabulary, int order,
                             int longest_unpruned) {
  if (order < 1 || order > kMaxOrder) throw std::invalid_argument("orders above 8 are not supported");
  if (!text.sentences() || vocabulary->size() != text.vocabulary_size + kEnd)
    throw std::invalid_argument("expected some text, without <unk>, <s> or </s> among its words");
  Estimate estimate;
  auto nodes = Estimator(text, vocabulary->size(), order, longest_unpruned).nodes(estimate.guessed_lengths);
  estimate.model = compile_nodes(std::move(vocabulary), nodes, order);
  return estimate;
}
