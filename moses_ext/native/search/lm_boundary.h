// Language-model state for a stretch of words that can still grow on both sides (Heafield et al. 2011).
#pragma once

#include "lm/language_model.h"

struct LmBoundary {
  std::array<uint32_t, kMaxOrder - 1> left;  // the first words, whose scores will change once their history is known
  uint8_t left_count = 0;
  uint8_t left_matched = 0;  // how many of them start a longer n-gram; the one after only gains back-offs
  bool open = true;          // all words so far are in `left`
  float left_score = 0;
  LanguageModel::State right = LanguageModel::kNoHistory;

  void append(const LanguageModel& lm, uint32_t word, float& score) {
    float word_score = 0;
    const Ngram& ngram = lm.match(right, word, word_score);
    right = ngram.next;
    score += word_score;
    if (!open) return;
    bool ends_longer_ngram = std::signbit(ngram.cost);
    open = ends_longer_ngram && lm.length(ngram.context) == left_count;
    left[left_count++] = word;
    left_score += word_score;
    if (open) ++left_matched;
    if (left_count >= lm.order() - 1) open = false;
  }

  // `score` gains only what changes, since the child's words have been scored once already.
  void append(const LanguageModel& lm, const LmBoundary& child, float& score) {
    for (int i = 0; i < child.left_count; ++i) append(lm, child.left[i], score);
    score -= child.left_score;
    if (child.open) return;
    right = child.right;
    open = false;
  }

  Hash signature(Hash seed) const {
    Hash hash = extend(seed, uint64_t{right} << 8 | left_matched << 1 | open);
    for (int i = 0; i < left_matched; ++i) hash = extend(hash, left[i]);
    return hash;
  }
};
