#include "lm/compiling.h"

#include <stdexcept>

namespace {
constexpr double kSlotsPerNgram = 1.5;
constexpr size_t kFetchedTogether = 32;
}  // namespace

uint32_t append_node(std::vector<NgramNode>& nodes, NgramNode node) {
  if (nodes.size() >= LanguageModel::kFreeSlot) throw std::invalid_argument("more than 4 billion n-grams");
  nodes[node.prefix].is_prefix = true;
  nodes[node.suffix].is_suffix = true;
  nodes.push_back(node);
  return nodes.size() - 1;
}

std::shared_ptr<LanguageModel> compile_nodes(std::shared_ptr<Vocabulary> vocabulary,
                                             const std::vector<NgramNode>& nodes, int order) {
  size_t words = vocabulary->size();
  // states[n] is node n's context, or that of its longest suffix if nothing can follow from n itself.
  std::vector<uint32_t> states(nodes.size()), order_starts{0};
  std::vector<Context> contexts(1);
  for (int length = 1; length <= order; ++length) {
    if (length < order) order_starts.push_back(contexts.size());
    for (size_t n = 1; n < nodes.size(); ++n) {
      const NgramNode& node = nodes[n];
      if (node.length != length) continue;
      states[n] = states[node.suffix];
      if (length == order || (!node.is_prefix && node.backoff == 0)) continue;
      contexts.push_back({node.backoff, states[n], 0});
      states[n] = contexts.size() - 1;
    }
  }

  size_t slots = kSlotsPerNgram * (nodes.size() - words) + 1;
  std::vector<Ngram> ngrams(words + slots, {0, LanguageModel::kFreeSlot, 0, 0});
  for (size_t n = 1; n < nodes.size(); ++n) {
    if (n + kFetchedTogether < nodes.size()) {
      const NgramNode& later = nodes[n + kFetchedTogether];
      __builtin_prefetch(&contexts[states[later.prefix]]);
      __builtin_prefetch(&ngrams[words + LanguageModel::home_slot(states[later.prefix], later.word, slots)]);
    }
    const NgramNode& node = nodes[n];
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
  return std::make_shared<LanguageModel>(std::move(vocabulary), std::move(ngrams), std::move(contexts), order_starts);
}
