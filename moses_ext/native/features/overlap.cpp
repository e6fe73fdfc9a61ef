#include "features/overlap.h"

#include <utility>

#include "common/hashing.h"
#include "common/text.h"

namespace {

struct Support {
  double weight = 0;
  size_t last_text = 0;  // that has counted it, from 1 on
};

// Calls visit(length - 1, hash) for the n-grams of up to `orders` words. False spares those that go on from this one.
template <class Visit>
void each_ngram(std::string_view text, size_t orders, Fields& words, std::vector<Hash>& hashes, Visit visit) {
  split_words(text, words);
  hashes.resize(words.size());
  std::ranges::transform(words, hashes.begin(), hash_word);
  for (size_t start = 0; start < hashes.size(); ++start) {
    Hash ngram = kEmptyPhrase;
    for (size_t order = 0; order < orders && start + order < hashes.size(); ++order) {
      ngram = extend(ngram, hashes[start + order]);
      if (!visit(order, ngram)) break;
    }
  }
}

}  // namespace

std::vector<float> ngram_overlap(const std::vector<std::string>& sentences, const std::vector<double>& weights,
                                 const std::vector<std::string>& hypotheses, size_t orders) {
  Fields words;
  std::vector<Hash> hashes;
  HashMap<Support> supports;
  size_t text = 0;
  for (size_t i = 0; i < sentences.size(); ++i) {
    ++text;
    each_ngram(sentences[i], orders, words, hashes, [&](size_t, Hash ngram) {
      Support& support = supports.insert(ngram).first;
      if (std::exchange(support.last_text, text) != text) support.weight += weights.at(i);
      return true;
    });
  }
  std::vector<double> sums(hypotheses.size() * orders);
  for (size_t i = 0; i < hypotheses.size(); ++i) {
    ++text;
    each_ngram(hypotheses[i], orders, words, hashes, [&](size_t order, Hash ngram) {
      Support* support = supports.find(ngram);
      if (support && std::exchange(support->last_text, text) != text) sums[i * orders + order] += support->weight;
      return support != nullptr;
    });
  }
  return {sums.begin(), sums.end()};
}
