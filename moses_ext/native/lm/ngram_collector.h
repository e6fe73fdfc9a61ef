// Gathers n-grams, shortest first, and compiles them into a LanguageModel.
#pragma once

#include "lm/language_model.h"

class NgramCollector {
 public:
  explicit NgramCollector(std::shared_ptr<Vocabulary> vocabulary) : vocabulary_(std::move(vocabulary)) {}

  void reserve(size_t count);
  void add(std::span<const int32_t> words, float log10_probability, float log10_backoff);
  std::shared_ptr<LanguageModel> compile();

 private:
  struct Node {
    uint32_t prefix = 0, suffix = 0, word = 0;
    float score = 0, backoff = 0;
    uint8_t length = 0;
    bool is_prefix = false, is_suffix = false;
  };
  struct Pending {
    std::array<int32_t, kMaxOrder> words;
    size_t length;
    float score, backoff;
  };
  uint32_t node_for(std::span<const int32_t> words);
  void insert_pending();

  std::shared_ptr<Vocabulary> vocabulary_;
  std::vector<Node> nodes_{1};  // node 0 is the empty history
  HashMap<uint32_t> ids_;
  std::vector<Pending> pending_;  // held back while their slots are fetched from memory
  int order_ = 1;
};
