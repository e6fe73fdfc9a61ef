#include "index/link_strengths.h"

#include <numeric>
#include <ranges>

namespace {

constexpr float kWeakestLink = 0.01;
constexpr float kSure = 0.15;
// A link goes if each of its words has one that is so many times as strong.
constexpr float kOutweighed = 4;

// The first of `count` places with the largest value.
template <class Value>
size_t best_place(size_t count, Value value) {
  return *std::ranges::max_element(std::views::iota(size_t{0}, count), {}, value);
}

// Between words that each side has once, and that are each other's likeliest translation there.
void add_sure_links(const LinkStrengths& strengths, const Fields& source, const Fields& target, WordLinks& links) {
  for (size_t given = 0; given < source.size() && !target.empty(); ++given) {
    size_t written = best_place(target.size(), [&](size_t other) { return strengths(given, other); });
    if (strengths(given, written) < kSure) continue;
    if (best_place(source.size(), [&](size_t other) { return strengths(other, written); }) != given) continue;
    if (std::ranges::count(source, source[given]) == 1 && std::ranges::count(target, target[written]) == 1)
      links.emplace_back(given, written);
  }
}

}  // namespace

LinkStrengths::LinkStrengths(const PairScorer& scorer, const Fields& source, const Fields& target)
    : width_(target.size()) {
  const Lexicon& lexicon = scorer.lexicon;
  std::vector<int32_t> target_ids;
  for (std::string_view word : target) target_ids.push_back(scorer.corpus->target_vocabulary->find(hash_word(word)));
  values.reserve(source.size() * width_);
  for (std::string_view word : source) {
    int32_t id = scorer.corpus->source_vocabulary->find(hash_word(word));
    for (size_t written = 0; written < width_; ++written) {
      float& strength = values.emplace_back(word == target[written]);
      if (strength || id <= 0) continue;
      int64_t place = lexicon.find(id, target_ids[written]);
      if (place < lexicon.starts[id + 1] && lexicon.targets[place] == target_ids[written])
        strength = std::sqrt(lexicon.target_given_source[place] * lexicon.source_given_target[place]);
    }
  }
}

std::vector<float> lexicon_scores(const PairScorer& scorer, const Fields& source, const Fields& hypotheses) {
  // The entries of a list have few distinct words.
  Fields distinct, words;
  HashMap<uint32_t> numbers;
  std::vector<std::vector<uint32_t>> sentences;
  for (std::string_view hypothesis : hypotheses) {
    split_words(hypothesis, words);
    if (words.empty()) words.emplace_back();  // which nothing accounts for
    auto& sentence = sentences.emplace_back();
    for (std::string_view word : words) {
      auto [number, is_new] = numbers.insert(hash_word(word), distinct.size());
      if (is_new) distinct.push_back(word);
      sentence.push_back(number);
    }
  }

  const float least = std::log(kWeakestLink);
  LinkStrengths logs(scorer, source, distinct);
  for (float& value : logs.values) value = value ? std::log(value + kWeakestLink) : least;
  std::vector<float> scores, covered;
  for (const auto& sentence : sentences) {
    covered.assign(source.size(), least);
    double explained = 0;
    for (uint32_t word : sentence) {
      float best = least;
      for (size_t given = 0; given < source.size(); ++given) {
        best = std::max(best, logs(given, word));
        covered[given] = std::max(covered[given], logs(given, word));
      }
      explained += best;
    }
    scores.push_back(explained);
    scores.push_back(std::accumulate(covered.begin(), covered.end(), 0.0));
  }
  return scores;
}

WordLinks corrected_links(const PairScorer& scorer, const Fields& source, const Fields& target, WordLinks links) {
  LinkStrengths strengths(scorer, source, target);
  add_sure_links(strengths, source, target, links);
  std::ranges::sort(links);
  links.erase(std::unique(links.begin(), links.end()), links.end());
  std::vector<float> of_source(source.size()), of_target(target.size());
  for (auto [given, written] : links) {
    if (given >= source.size() || written >= target.size()) throw std::out_of_range("a link past a sentence's end");
    of_source[given] = std::max(of_source[given], strengths(given, written));
    of_target[written] = std::max(of_target[written], strengths(given, written));
  }
  std::erase_if(links, [&](auto link) {
    auto [given, written] = link;
    return kOutweighed * strengths(given, written) < std::min(of_source[given], of_target[written]);
  });
  return links;
}
