// A text is taken as a set of occurrences: "the first `a b`", "the second `a b`". The clipped matches of two texts
// are then the occurrences that they share, and an inverted index counts those for all references at once.
#include "pairwise_bleu.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <unordered_map>

#include "id_map.h"
#include "tokens.h"

namespace {

constexpr size_t kOrders = 4;

struct Text {
  size_t length = 0;
  std::array<std::vector<Id>, kOrders> occurrences;
};

// Numbers the occurrences of the references. An n-gram's id is that of its first occurrence.
class Numbering {
 public:
  Text add(std::string_view reference) { return encode(reference, true); }
  // Leaves out the occurrences that no reference has.
  Text find(std::string_view hypothesis) { return encode(hypothesis, false); }
  size_t size() const { return counts_.size(); }

 private:
  Text encode(std::string_view line, bool adding) {
    std::vector<std::string_view> tokens = split_tokens(line);
    std::vector<Id> words(tokens.size());
    for (size_t i = 0; i < tokens.size(); ++i) words[i] = id_of(words_, tokens[i], adding);
    Text text;
    text.length = words.size();
    text.occurrences[0] = occurrences_of(words, adding);
    std::vector<Id> ngrams = words;  // by their start, and a word longer for each order
    for (size_t order = 1; order < std::min(kOrders, words.size()); ++order) {
      size_t count = words.size() - order;
      for (size_t start = 0; start < count; ++start)
        ngrams[start] = id_of(extensions_, pair_key(ngrams[start], words[start + order]), adding);
      text.occurrences[order] = occurrences_of({ngrams.data(), count}, adding);
    }
    return text;
  }

  std::vector<Id> occurrences_of(std::span<const Id> ngrams, bool adding) {
    std::vector<Id> occurrences;
    occurrences.reserve(ngrams.size());
    for (Id ngram : ngrams) {
      uint32_t earlier = counts_[ngram]++;
      Id occurrence = earlier == 0 ? ngram : id_of(repeats_, pair_key(ngram, earlier), adding);
      if (occurrence != kUnknown) occurrences.push_back(occurrence);
    }
    for (Id ngram : ngrams) counts_[ngram] = 0;
    return occurrences;
  }

  template <class Key>
  Id id_of(IdMap<Key>& ids, Key key, bool adding) {
    Id id = ids.find(key);
    if (id != kUnknown || !adding) return id;
    id = counts_.size();
    counts_.push_back(0);
    ids.insert(key, id);
    return id;
  }

  static uint64_t pair_key(uint32_t first, uint32_t second) { return uint64_t{first} << 32 | second; }

  IdMap<std::string_view> words_;
  IdMap<uint64_t> extensions_;  // by (n-gram, next word)
  IdMap<uint64_t> repeats_;     // by (n-gram, number of earlier occurrences)
  std::vector<uint32_t> counts_ = {0};  // by id, in the text being encoded
};

// For each occurrence, the references that have it.
class InvertedIndex {
 public:
  InvertedIndex(const std::vector<Text>& references, size_t ids) : width_(references.size()), spans_(ids) {
    for (const Text& reference : references)
      for (const std::vector<Id>& occurrences : reference.occurrences)
        for (Id occurrence : occurrences) ++spans_[occurrence].size;
    size_t row_cells = 0, list_cells = 0;
    for (Span& span : spans_) {
      span.is_row = span.size * 6 >= width_;
      size_t& cells = span.is_row ? row_cells : list_cells;
      span.start = cells;
      cells += span.is_row ? width_ : span.size;
      span.size = 0;
    }
    rows_.resize(row_cells);
    lists_.resize(list_cells);
    for (size_t reference = 0; reference < width_; ++reference)
      for (const std::vector<Id>& occurrences : references[reference].occurrences)
        for (Id occurrence : occurrences) insert(spans_[occurrence], reference);
  }

  // Adds 1 to the matches of each reference that has the occurrence.
  void count(Id occurrence, int32_t* __restrict matches) const {
    const Span& span = spans_[occurrence];
    if (span.is_row) {
      for (size_t reference = 0; reference < width_; ++reference) matches[reference] += rows_[span.start + reference];
    } else {
      for (size_t i = 0; i < span.size; ++i) ++matches[lists_[span.start + i]];
    }
  }

 private:
  // A rare occurrence lists its references. A common one has a row of 0 and 1, which is added in vector registers.
  struct Span {
    size_t start = 0, size = 0;
    bool is_row = false;
  };

  void insert(Span& span, size_t reference) {
    if (span.is_row) {
      rows_[span.start + reference] = 1;
    } else {
      lists_[span.start + span.size++] = reference;
    }
  }

  size_t width_;
  std::vector<Span> spans_;
  std::vector<uint8_t> rows_;
  std::vector<uint32_t> lists_;
};

// Multiplies each reference's score by the hypothesis's four precisions against it.
void apply_precisions(const Text& hypothesis, const InvertedIndex& index, std::span<float> scores) {
  std::vector<int32_t> matches(scores.size());
  for (size_t order = 0; order < kOrders; ++order) {
    int32_t smoothing = order == 0 ? 0 : 1;
    std::ranges::fill(matches, smoothing);
    for (Id occurrence : hypothesis.occurrences[order]) index.count(occurrence, matches.data());
    size_t ngrams = hypothesis.length - std::min(order, hypothesis.length);
    float total = std::max<float>(ngrams + smoothing, 1);
    for (size_t reference = 0; reference < scores.size(); ++reference) scores[reference] *= matches[reference] / total;
  }
}

std::vector<float> brevity_penalties(size_t length, const std::vector<Text>& references) {
  std::vector<float> penalties;
  penalties.reserve(references.size());
  for (const Text& reference : references) {
    float ratio = reference.length / std::max<float>(length, 1);
    penalties.push_back(ratio > 1 ? std::exp(1 - ratio) : 1);
  }
  return penalties;
}

}  // namespace

std::vector<float> pairwise_bleu(std::span<const std::string> hypotheses, std::span<const std::string> references) {
  Numbering numbering;
  std::vector<Text> encoded;
  encoded.reserve(references.size());
  for (const std::string& reference : references) encoded.push_back(numbering.add(reference));
  InvertedIndex index(encoded, numbering.size());

  std::vector<float> table(hypotheses.size() * references.size(), 1);
  std::unordered_map<size_t, std::vector<float>> penalties_by_length;
  Text other;
  for (size_t row = 0; row < hypotheses.size(); ++row) {
    // A list is usually compared with its own head, which need not be encoded twice.
    bool is_reference = row < references.size() && hypotheses[row] == references[row];
    if (!is_reference) other = numbering.find(hypotheses[row]);
    const Text& hypothesis = is_reference ? encoded[row] : other;
    std::span<float> scores(table.data() + row * references.size(), references.size());
    apply_precisions(hypothesis, index, scores);
    std::vector<float>& penalties = penalties_by_length[hypothesis.length];
    if (penalties.empty()) penalties = brevity_penalties(hypothesis.length, encoded);
    for (size_t reference = 0; reference < scores.size(); ++reference)
      scores[reference] = std::sqrt(std::sqrt(scores[reference])) * penalties[reference];
  }
  return table;
}
