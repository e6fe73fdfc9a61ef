#include "lm/ngram_collector.h"

#include <numeric>
#include <stdexcept>

namespace {
constexpr float kMissingWordLog10 = -100;  // KenLM's value for a model without <unk>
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

  NgramNode node{node_for(words.first(words.size() - 1)), node_for(words.subspan(1)), uint32_t(words.back())};
  node.length = words.size();
  node.score = node.length == 1 ? kMissingWordLog10 * kLn10 : nodes_[node.prefix].backoff + nodes_[node.suffix].score;
  return ids_.insert(key, append_node(nodes_, node)).first;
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
    NgramNode& node = nodes_[node_for({ngram.words.data(), ngram.length})];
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
  return compile_nodes(vocabulary_, nodes_, order_);
}
