#include "index/near.h"

#include <bitset>
#include <numeric>
#include <ranges>

#include "common/numbered_text.h"

namespace {

// Shared among the input's words, so that a query's time does not grow with the corpus.
constexpr size_t kMostOccurrences = 2000;
constexpr size_t kFilterBits = 4096;

// Of the shortest phrase at the start of `words` that has at most `most`, or else some of the longest.
std::span<const uint32_t> rare_occurrences(const Index& index, Words words, size_t most) {
  const auto& text = index.scorer->corpus->source;
  auto suffixes = index.suffixes.slice(0, index.suffixes.size());
  for (size_t depth = 0; depth < std::min<size_t>(words.size(), kMaxPhraseLength); ++depth) {
    std::span<const uint32_t> narrower =
        std::ranges::equal_range(suffixes, words[depth], {}, [&](uint32_t at) { return text[at + depth]; });
    if (narrower.empty() && depth) break;
    suffixes = narrower;
    if (suffixes.size() <= most) break;
  }
  return suffixes.first(std::min(most, suffixes.size()));
}

int edit_distance(Words one, Words other) {
  std::vector<int> costs(other.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (int32_t word : one) {
    int diagonal = costs[0]++;
    for (size_t i = 0; i < other.size(); ++i) {
      int replaced = diagonal + (word != other[i]);
      diagonal = costs[i + 1];
      costs[i + 1] = std::min({replaced, costs[i] + 1, diagonal + 1});
    }
  }
  return costs.back();
}

// Where the sentences start and end that have enough of the input's words, in any order.
std::vector<std::pair<uint32_t, uint32_t>> shortlist(const Index& index, Words input, float least_rate) {
  const auto& text = index.scorer->corpus->source;
  std::bitset<kFilterBits> may_be_input;
  for (int32_t word : input)
    if (word > 0) may_be_input.set(word % kFilterBits);

  std::vector<std::pair<uint32_t, uint32_t>> sentences;
  for (size_t first = 0; first < input.size(); ++first) {
    auto occurrences = rare_occurrences(index, input.subspan(first), kMostOccurrences / input.size() + 1);
    for (uint32_t at : occurrences) __builtin_prefetch(&text[at]);
    for (uint32_t at : occurrences) {
      uint32_t start = at, end = at;
      size_t shared = 0;
      for (; text[end]; ++end) shared += may_be_input[text[end] % kFilterBits];
      for (; start && text[start - 1]; --start) shared += may_be_input[text[start - 1] % kFilterBits];
      if (std::min(shared, input.size()) >= least_rate * std::max<size_t>(input.size(), end - start))
        sentences.emplace_back(start, end);
    }
  }
  std::ranges::sort(sentences);
  sentences.erase(std::unique(sentences.begin(), sentences.end()), sentences.end());
  return sentences;
}

}  // namespace

std::vector<NearSentence> near_sentences(const Index& index, const std::vector<std::string>& tokens, float least_rate,
                                         size_t most) {
  const Corpus& corpus = *index.scorer->corpus;
  std::vector<int32_t> input;
  for (const std::string& token : tokens) input.push_back(corpus.source_vocabulary->find(hash_word(token)));

  struct Rated {
    float rate;
    uint32_t start;
    int edits;
    auto operator<=>(const Rated&) const = default;
  };
  std::vector<Rated> rated;
  for (auto [start, end] : shortlist(index, input, least_rate)) {
    int edits = edit_distance(input, corpus.source.slice(start, end));
    float rate = 1 - static_cast<float>(edits) / std::max<size_t>(input.size(), end - start);
    if (rate >= least_rate) rated.push_back({rate, start, edits});
  }
  std::ranges::sort(rated, std::greater());
  rated.resize(std::min(most, rated.size()));

  std::vector<NearSentence> found;
  for (Rated each : rated) found.push_back({static_cast<int32_t>(corpus.sentence_at(each.start)), each.edits});
  return found;
}
