// From n-grams that know their prefix and suffix to the automaton.
#pragma once

#include "lm/language_model.h"

// In a list of nodes, the first is the empty history. Scores are natural logs.
struct NgramNode {
  uint32_t prefix = 0, suffix = 0, word = 0;
  float score = 0, backoff = 0;
  uint8_t length = 0;
  bool is_prefix = false, is_suffix = false;
};

// Appends `node`, and returns its number.
uint32_t append_node(std::vector<NgramNode>& nodes, NgramNode node);
// Every word of `vocabulary` has a node.
std::shared_ptr<LanguageModel> compile_nodes(std::shared_ptr<Vocabulary> vocabulary,
                                             const std::vector<NgramNode>& nodes, int order);
