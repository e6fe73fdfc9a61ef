#include "lm/ngram_collector.h"

#include <numeric>
#include <stdexcept>

namespace {
constexpr float kMissingWordLog10 = -100;  // KenLM's value for a model without <unk>
constexpr double kSlotsPerNgram = 1.5;
constexpr size_t kFetchedTogether = 32;

Hash key_of(std::span<const int32_t> words) {
  return std::accumulate(words.begin(), words.end(), kEmptyPhrase, extend);
}
}  // namespace

void NgramCollector::reserve(size_t count) {
  nodes_.reserve(count + 4);
  ids_.reserve(count + 4);
}

// A pruned model may lack an n-gram's prefix or suffix. It is added with its backed-off score, which changes nothing.
uint32_t NgramCollector::node_for(std::span<const int32_t> words) {
  if (words.empty()) return 0;
  Hash key = key_of(words);
  if (const uint32_t* known = ids_.find(key)) return *known;
  if (nodes_.size() >= LanguageModel::kFreeSlot) throw std::invalid_argument("more than 4 billion n-grams");

  Node node{node_for(words.first(words.size() - 1)), node_for(words.subspan(1)), static_cast<uint32_t>(words.back())};
  node.length = words.size();
  node.score = node.length == 1 ? kMissingWordLog10 * kLn10 : nodes_[node.prefix].backoff + nodes_[node.suffix].score;
  nodes_[node.prefix].is_prefix = true;
  nodes_[node.suffix].is_suffix = true;
  nodes_.push_back(node);
  return ids_.insert(key, nodes_.size() - 1).first;
}

void NgramCollector::add(std::span<const int32_t> words, float log10_probability, float log10_backoff) {
  if (words.size() > kMaxOrder) throw std::invalid_argument("orders above 8 are not supported");
  if (log10_probability > 0 || std::isinf(log10_backoff))
    throw std::invalid_argument("a log probability above 0, or an infinite back-off");
  order_ = std::max<int>(order_, words.size());
  pending_.push_back({{}, words.size(), std::max(log10_probability, kMissingWordLog10), log10_backoff});
  std::ranges::copy(words, pending_.back().words.begin());
  for (auto part : {words, words.first(words.size() - 1), words.subspan(1)}) ids_.prefetch(key_of(part));
  if (pending_.size() == kFetchedTogether) insert_pending();
}

void NgramCollector::insert_pending() {
  for (const Pending& ngram : pending_) {
    std::span words(ngram.words.data(), ngram.length);
    for (auto part : {words.first(words.size() - 1), words.subspan(1)})
      if (const uint32_t* known = ids_.find(key_of(part))) __builtin_prefetch(&nodes_[*known]);
  }
  for (const Pending& ngram : pending_) {
    Node& node = nodes_[node_for({ngram.words.data(), ngram.length})];
    node.score = ngram.score * kLn10;
    node.backoff = ngram.backoff * kLn10;
  }
  pending_.clear();
}

std::shared_ptr<LanguageModel> NgramCollector::compile() {
  insert_pending();
  for (const char* special : {"<unk>", "<s>", "</s>"}) vocabulary_->add(special);
  size_t words = vocabulary_->size();
  for (int32_t word = 0; word < static_cast<int32_t>(words); ++word) node_for({&word, 1});
  ids_ = {};

  // states[n] is node n's context, or that of its longest suffix if nothing can follow from n itself.
  std::vector<uint32_t> states(nodes_.size()), order_starts{0};
  std::vector<Context> contexts(1);
  for (int length = 1; length <= order_; ++length) {
    if (length < order_) order_starts.push_back(contexts.size());
    for (size_t n = 1; n < nodes_.size(); ++n) {
      const Node& node = nodes_[n];
      if (node.length != length) continue;
      states[n] = states[node.suffix];
      if (length == order_ || (!node.is_prefix && node.backoff == 0)) continue;
      contexts.push_back({node.backoff, states[n], 0});
      states[n] = contexts.size() - 1;
    }
  }

  size_t slots = kSlotsPerNgram * (nodes_.size() - words) + 1;
  std::vector<Ngram> ngrams(words + slots, {0, LanguageModel::kFreeSlot, 0, 0});
  for (size_t n = 1; n < nodes_.size(); ++n) {
    if (n + kFetchedTogether < nodes_.size()) {
      const Node& later = nodes_[n + kFetchedTogether];
      __builtin_prefetch(&contexts[states[later.prefix]]);
      __builtin_prefetch(&ngrams[words + LanguageModel::home_slot(states[later.prefix], later.word, slots)]);
    }
    const Node& node = nodes_[n];
    Ngram ngram{states[node.prefix], node.word, std::copysign(node.score, node.is_suffix ? -1.f : 1.f), states[n]};
    if (node.length == 1) {
      ngrams[node.word] = ngram;
      continue;
    }
    contexts[ngram.context].followers |= LanguageModel::follower_bit(node.word);
    size_t i = LanguageModel::home_slot(ngram.context, node.word, slots);
    while (ngrams[words + i].word != LanguageModel::kFreeSlot) i = (i + 1) % slots;
    ngrams[words + i] = ngram;
  }
  return std::make_shared<LanguageModel>(vocabulary_, std::move(ngrams), std::move(contexts), order_starts);
}
