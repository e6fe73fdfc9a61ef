// The n-grams that hypotheses share with a few weighted sentences, and with each other.
#include <bit>

#include "bindings/arrays.h"
#include "common/text.h"
#include "common/vocabulary.h"

namespace {

// Calls visit(length - 1, hash) once for each distinct n-gram of up to `orders` words.
template <class Visit>
void each_ngram(const std::string& text, size_t orders, Visit visit) {
  thread_local Fields words;
  thread_local std::vector<Hash> hashes;
  thread_local HashMap<bool> seen;
  split_words(text, words);
  hashes.resize(words.size());
  std::ranges::transform(words, hashes.begin(), hash_word);
  seen.clear();
  for (size_t start = 0; start < hashes.size(); ++start) {
    Hash ngram = kEmptyPhrase;
    for (size_t order = 0; order < orders && start + order < hashes.size(); ++order)
      if (seen.insert(ngram = extend(ngram, hashes[start + order])).second) visit(order, ngram);
  }
}

std::vector<float> ngram_overlap(const std::vector<std::string>& sentences, const std::vector<double>& weights,
                                 const std::vector<std::string>& hypotheses, size_t orders) {
  HashMap<double> support;
  for (size_t i = 0; i < sentences.size(); ++i)
    each_ngram(sentences[i], orders, [&](size_t, Hash ngram) { support.insert(ngram).first += weights.at(i); });
  std::vector<double> sums(hypotheses.size() * orders);
  for (size_t i = 0; i < hypotheses.size(); ++i)
    each_ngram(hypotheses[i], orders, [&](size_t order, Hash ngram) {
      if (const double* weight = support.find(ngram)) sums[i * orders + order] += *weight;
    });
  return {sums.begin(), sums.end()};
}

// A bit for each n-gram that a row has; the k-th occurrence in a row counts as an n-gram of its own.
struct Occurrences {
  Occurrences(const std::vector<std::vector<Hash>>& ngrams, size_t references) {
    HashMap<uint32_t> columns;
    std::vector<size_t> last_row;
    std::vector<std::pair<size_t, uint32_t>> cells;
    for (size_t row = 0; row < ngrams.size(); ++row)
      for (Hash key : ngrams[row]) {
        const uint32_t* column;
        while ((column = columns.find(key)) && last_row[*column] == row) key = extend(key, kGap);
        if (!column && row >= references) continue;
        if (!column) column = &columns.insert(key, last_row.size()).first, last_row.emplace_back();
        last_row[*column] = row;
        cells.emplace_back(row, *column);
      }
    width = last_row.size() / 64 + 1;
    bits.resize(ngrams.size() * width);
    for (auto [row, column] : cells) bits[row * width + column / 64] |= uint64_t{1} << column % 64;
  }
  int shared(size_t first, size_t second) const {
    int count = 0;
    for (size_t i = 0; i < width; ++i) count += std::popcount(bits[first * width + i] & bits[second * width + i]);
    return count;
  }
  size_t width;
  std::vector<uint64_t> bits;
};

// As tuning.mbr.pairwise_bleu, which holds the GIL for too long to let decoding threads work side by side.
std::vector<float> pairwise_bleu(const std::vector<std::string>& hypotheses, size_t size) {
  size_t rows = hypotheses.size(), references = std::min(rows, size);
  std::vector<std::vector<Hash>> words(rows), ngrams;
  Fields fields;
  for (size_t row = 0; row < rows; ++row) {
    split_words(hypotheses[row], fields);
    for (std::string_view word : fields) words[row].push_back(hash_word(word));
  }
  ngrams = words;
  std::vector<float> scores(rows * references, 1);
  for (size_t order = 0; order < 4; ++order) {
    for (size_t row = 0; order && row < rows; ++row) {
      if (!ngrams[row].empty()) ngrams[row].pop_back();
      for (size_t i = 0; i < ngrams[row].size(); ++i)
        ngrams[row][i] = extend(extend(kEmptyPhrase, ngrams[row][i]), words[row][i + order]);
    }
    Occurrences occurrences(ngrams, references);
    float added = order > 0;
    for (size_t row = 0; row < rows; ++row)
      for (size_t other = 0; other < references; ++other)
        scores[row * references + other] *=
            (occurrences.shared(row, other) + added) / std::max(ngrams[row].size() + added, 1.f);
  }
  for (size_t row = 0; row < rows; ++row)
    for (size_t other = 0; other < references; ++other) {
      float &score = scores[row * references + other],
            ratio = words[other].size() / std::max<float>(words[row].size(), 1);
      score = row == other ? 1 : std::sqrt(std::sqrt(score)) * (ratio > 1 ? std::exp(1 - ratio) : 1);
    }
  return scores;
}

}  // namespace

void bind_overlap(nb::module_& module) {
  module.def("pairwise_bleu", [](const std::vector<std::string>& hypotheses, size_t size) {
    return to_numpy(without_gil([&] { return pairwise_bleu(hypotheses, size); }));
  });
  module.def("ngram_overlap", [](const std::vector<std::string>& sentences, const std::vector<double>& weights,
                                 const std::vector<std::string>& hypotheses, size_t orders) {
    return to_numpy(without_gil([&] { return ngram_overlap(sentences, weights, hypotheses, orders); }));
  });
}
