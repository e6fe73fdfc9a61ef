// Gathers n-grams, shortest first, and compiles them into a LanguageModel.
#pragma once

#include "lm/compiling.h"

class NgramCollector {
 public:
  explicit NgramCollector(std::shared_ptr<Vocabulary> vocabulary) : vocabulary_(std::move(vocabulary)) {}

  void reserve(size_t count);
  void add(std::span<const int32_t> words, float log10_probability, float log10_backoff);
  std::shared_ptr<LanguageModel> compile();

 private:
  struct Pending {
    std::array<int32_t, kMaxOrder> words;
    size_t length;
    float score, backoff;
  };
  uint32_t node_for(std::span<const int32_t> words);
  void insert_pending();

  std::shared_ptr<Vocabulary> vocabulary_;
  std::vector<NgramNode> nodes_{1};
  HashMap<uint32_t> ids_;
  std::vector<Pending> pending_;  // held back while their slots are fetched from memory
  int order_ = 1;
};
