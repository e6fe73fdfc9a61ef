#include "chrf.h"

#include <algorithm>

#include "ngram_matcher.h"
#include "tokens.h"

namespace {

constexpr float kRecallWeight = 4;  // beta squared

bool is_punctuation(char byte) {
  return std::string_view(R"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)").find(byte) != std::string_view::npos;
}

// A word loses one mark at most, the last by preference.
Units split_words(std::string_view text) {
  Units words;
  for (std::string_view token : split_tokens(text)) {
    size_t cut = 0;
    if (is_punctuation(token.back())) {
      cut = token.size() - 1;
    } else if (is_punctuation(token.front())) {
      cut = 1;
    }
    if (cut > 0) words.push_back(token.substr(0, cut));
    words.push_back(token.substr(cut));
  }
  return words;
}

// Counts one hypothesis at a time against all references.
class Counter {
 public:
  Counter(std::span<const std::string> references, size_t word_orders) : matches_(references.size()) {
    add_kind(references, split_characters, kCharacterOrders);
    if (word_orders > 0) add_kind(references, split_words, word_orders);
  }

  // Calls visit(the hypothesis's n-grams, each reference's n-grams, each reference's matches) for each order.
  template <class Visit>
  void for_each_order(const std::string& hypothesis, size_t row, Visit visit) {
    for (Kind& kind : kinds_) {
      const Text& text = kind.matcher.encode(hypothesis, row);
      for (size_t order = 0; order < kind.reference_ngrams.size(); ++order) {
        kind.matcher.count(text, order, matches_);
        visit(static_cast<float>(text.ngrams(order)), kind.reference_ngrams[order].data(), matches_.data());
      }
    }
  }

 private:
  struct Kind {
    NgramMatcher matcher;
    std::vector<std::vector<float>> reference_ngrams;  // by order and reference
  };

  void add_kind(std::span<const std::string> references, Splitter split, size_t orders) {
    Kind kind{NgramMatcher(references, split, orders), std::vector<std::vector<float>>(orders)};
    for (size_t order = 0; order < orders; ++order)
      for (const Text& reference : kind.matcher.references())
        kind.reference_ngrams[order].push_back(reference.ngrams(order));
    kinds_.push_back(std::move(kind));
  }

  std::vector<Kind> kinds_;
  std::vector<int32_t> matches_;
};

}  // namespace

std::vector<float> chrf_counts(std::span<const std::string> hypotheses, std::span<const std::string> references,
                               size_t word_orders) {
  size_t orders = kCharacterOrders + word_orders, width = references.size();
  std::vector<float> table(hypotheses.size() * width * kChrfCounts * orders);
  Counter counter(references, word_orders);
  for (size_t row = 0; row < hypotheses.size(); ++row) {
    size_t order = 0;
    counter.for_each_order(hypotheses[row], row, [&](float ngrams, const float* wanted, const int32_t* matches) {
      for (size_t reference = 0; reference < width; ++reference) {
        float* cells = &table[(row * width + reference) * kChrfCounts * orders + order];
        // sacrebleu does not count an order for which the reference is too short.
        cells[0] = wanted[reference] > 0 ? ngrams : 0;
        cells[orders] = wanted[reference];
        cells[2 * orders] = matches[reference];
      }
      ++order;
    });
  }
  return table;
}

std::vector<float> pairwise_chrf(std::span<const std::string> hypotheses, std::span<const std::string> references,
                                 size_t word_orders) {
  size_t width = references.size();
  std::vector<float> table(hypotheses.size() * width);
  Counter counter(references, word_orders);
  for (size_t row = 0; row < hypotheses.size(); ++row) {
    // Sums over the orders that both texts are long enough for.
    std::vector<float> precisions(width), recalls(width), orders(width);
    counter.for_each_order(hypotheses[row], row, [&](float ngrams, const float* wanted, const int32_t* matches) {
      if (ngrams == 0) return;
      for (size_t reference = 0; reference < width; ++reference) {
        precisions[reference] += matches[reference] / ngrams;
        recalls[reference] += matches[reference] / std::max(wanted[reference], 1.0f);
        orders[reference] += wanted[reference] > 0;
      }
    });
    for (size_t reference = 0; reference < width; ++reference) {
      float precision = precisions[reference], recall = recalls[reference];
      if (precision == 0) continue;
      float mean = (1 + kRecallWeight) * precision * recall / (kRecallWeight * precision + recall);
      table[row * width + reference] = std::min(mean / orders[reference], 1.0f);
    }
  }
  return table;
}
