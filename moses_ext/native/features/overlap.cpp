#include "features/overlap.h"

#include "common/hashing.h"
#include "common/text.h"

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
    for (size_t order = 0; order < orders && start + order < hashes.size(); ++order) {
      ngram = extend(ngram, hashes[start + order]);
      if (seen.insert(ngram).second) visit(order, ngram);
    }
  }
}

}  // namespace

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
