#include "ngram_matcher.h"

#include <algorithm>

namespace {

uint64_t pair_key(uint32_t first, uint32_t second) { return uint64_t{first} << 32 | second; }

[[gnu::always_inline]] inline void add_row(const uint8_t* __restrict row, size_t width, int32_t* __restrict matches) {
  for (size_t reference = 0; reference < width; ++reference) matches[reference] += row[reference];
}

}  // namespace

template <class Key>
Id Numbering::id_of(IdMap<Key>& ids, Key key, bool adding) {
  Id id = ids.find(key);
  if (id != kUnknown || !adding) return id;
  id = counts_.size();
  counts_.push_back(0);
  ids.insert(key, id);
  return id;
}

Text Numbering::encode(const Units& units, size_t orders, bool adding) {
  std::vector<Id> ids(units.size());
  for (size_t i = 0; i < units.size(); ++i) ids[i] = id_of(units_, units[i], adding);
  Text text{ids.size(), std::vector<std::vector<Id>>(orders)};
  text.occurrences[0] = occurrences_of(ids, adding);
  std::vector<Id> ngrams = ids;  // by their start, and a unit longer for each order
  for (size_t order = 1; order < orders; ++order) {
    size_t count = text.ngrams(order);
    for (size_t start = 0; start < count; ++start)
      ngrams[start] = id_of(extensions_, pair_key(ngrams[start], ids[start + order]), adding);
    text.occurrences[order] = occurrences_of({ngrams.data(), count}, adding);
  }
  return text;
}

std::vector<Id> Numbering::occurrences_of(std::span<const Id> ngrams, bool adding) {
  std::vector<Id> occurrences;
  occurrences.reserve(ngrams.size());
  for (Id ngram : ngrams) {
    if (ngram == kUnknown) continue;
    uint32_t earlier = counts_[ngram]++;
    Id occurrence = earlier == 0 ? ngram : id_of(repeats_, pair_key(ngram, earlier), adding);
    if (occurrence != kUnknown) occurrences.push_back(occurrence);
  }
  for (Id ngram : ngrams) counts_[ngram] = 0;
  return occurrences;
}

NgramMatcher::NgramMatcher(std::span<const std::string> references, Splitter split, size_t orders)
    : references_(references), split_(split), orders_(orders) {
  encoded_.reserve(references.size());
  for (const std::string& reference : references) encoded_.push_back(numbering_.encode(split(reference), orders, true));
  build_index();
}

void NgramMatcher::build_index() {
  size_t width = encoded_.size();
  spans_.resize(numbering_.size());
  for (const Text& reference : encoded_)
    for (const std::vector<Id>& occurrences : reference.occurrences)
      for (Id occurrence : occurrences) ++spans_[occurrence].size;

  size_t row_cells = 0, list_cells = 0;
  for (Span& span : spans_) {
    if (span.size == width) {
      span.layout = Layout::kEverywhere;
    } else if (span.size * 6 >= width) {
      span.layout = Layout::kRow;
      span.start = row_cells;
      row_cells += width;
    } else {
      span.start = list_cells;
      list_cells += span.size;
    }
    span.size = 0;
  }

  rows_.resize(row_cells);
  lists_.resize(list_cells);
  for (size_t reference = 0; reference < width; ++reference)
    for (const std::vector<Id>& occurrences : encoded_[reference].occurrences)
      for (Id occurrence : occurrences) {
        Span& span = spans_[occurrence];
        if (span.layout == Layout::kRow) rows_[span.start + reference] = 1;
        if (span.layout == Layout::kList) lists_[span.start + span.size++] = reference;
      }
}

const Text& NgramMatcher::encode(const std::string& hypothesis, size_t row) {
  if (row < references_.size() && hypothesis == references_[row]) return encoded_[row];
  hypothesis_ = numbering_.encode(split_(hypothesis), orders_, false);
  return hypothesis_;
}

WIDEST_VECTORS void NgramMatcher::count(const Text& hypothesis, size_t order, std::span<int32_t> matches) const {
  std::ranges::fill(matches, 0);
  int32_t everywhere = 0;
  for (Id occurrence : hypothesis.occurrences[order]) {
    const Span& span = spans_[occurrence];
    if (span.layout == Layout::kEverywhere) {
      ++everywhere;
    } else if (span.layout == Layout::kRow) {
      add_row(&rows_[span.start], matches.size(), matches.data());
    } else {
      for (size_t i = 0; i < span.size; ++i) ++matches[lists_[span.start + i]];
    }
  }
  for (int32_t& count : matches) count += everywhere;
}
