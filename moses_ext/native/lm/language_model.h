// A back-off n-gram model as an automaton: a state is the longest history that can still matter.
#pragma once

#include <cmath>

#include "common/column.h"
#include "common/vocabulary.h"

constexpr int kMaxOrder = 8;
constexpr double kLn10 = 2.302585092994046;

// Models store these two records as they lie in memory, and lm/checking.py reads them.
struct Ngram {
  uint32_t context, word;
  float cost;  // -ln p; its sign bit is set if the n-gram is the end of a longer one
  uint32_t next;
};

struct Context {
  float backoff;
  uint32_t shorter;
  uint64_t followers;  // one bit per word hash, which spares most failing look-ups their cache miss
};

// The n-grams of one order in ARPA's terms (log10). `words` is n x order.
struct NgramRows {
  std::vector<int32_t> words;
  std::vector<float> log_probabilities, backoffs;
};

class LanguageModel {
 public:
  using State = uint32_t;
  static constexpr State kNoHistory = 0;
  static constexpr uint32_t kFreeSlot = 0xffffffff;

  // `ngrams` starts with the unigrams by word id; the rest is a hash table on (context, word).
  // `order_starts[k]` is the first context of k words.
  LanguageModel(std::shared_ptr<Vocabulary> vocabulary, Column<Ngram> ngrams, Column<Context> contexts,
                std::vector<uint32_t> order_starts);

  static uint64_t follower_bit(uint32_t word) { return 1ULL << ((word * 0x9e3779b1u) >> 26); }
  static size_t home_slot(State context, uint32_t word, size_t slots) {
    return scale_hash((uint64_t{context} << 32 | word) * 0x9e3779b97f4a7c15ULL, slots);
  }

  // The longest n-gram that ends in `word`; `score` gains its ln p and the back-offs on the way.
  const Ngram& match(State state, uint32_t word, float& score) const {
    const Ngram* longest = &ngrams_[word];
    for (uint64_t bit = follower_bit(word); state != kNoHistory; state = contexts_[state].shorter) {
      if (contexts_[state].followers & bit) {
        size_t i = home_slot(state, word, slots_);
        while (table_[i].word != kFreeSlot && (table_[i].word != word || table_[i].context != state))
          i = i + 1 == slots_ ? 0 : i + 1;
        if (table_[i].word == word) {
          longest = &table_[i];
          break;
        }
      }
      score += contexts_[state].backoff;
    }
    score -= std::fabs(longest->cost);
    return *longest;
  }
  State advance(State state, uint32_t word, float& score) const { return match(state, word, score).next; }

  uint32_t id(Hash word) const {
    int32_t known = vocabulary_->find(word);
    return known == Vocabulary::kAbsent ? unknown_ : known;
  }
  int length(State state) const {
    return std::upper_bound(order_starts_.begin(), order_starts_.end(), state) - order_starts_.begin() - 1;
  }
  int order() const { return order_starts_.size(); }
  State sentence_start() const { return ngrams_[id(hash_word("<s>"))].next; }
  uint32_t sentence_end() const { return sentence_end_; }

  // ln p of each word after `<s>` and the words before it, then of `</s>`.
  std::vector<float> sentence_scores(const std::vector<std::string>& words) const;
  // ln p of each text, whose words are parted by spaces, as a whole sentence.
  std::vector<double> text_scores(const std::vector<std::string>& texts) const;
  // ln p of the last word of each row of word ids, given the others.
  std::vector<float> row_scores(std::span<const int32_t> words, int width) const;
  NgramRows rows(int order) const;

  const std::shared_ptr<Vocabulary>& vocabulary() const { return vocabulary_; }
  const Column<Ngram>& ngrams() const { return ngrams_; }
  const Column<Context>& contexts() const { return contexts_; }
  const std::vector<uint32_t>& order_starts() const { return order_starts_; }

 private:
  std::shared_ptr<Vocabulary> vocabulary_;
  Column<Ngram> ngrams_;
  Column<Context> contexts_;
  std::vector<uint32_t> order_starts_;
  const Ngram* table_;
  size_t slots_;
  uint32_t unknown_ = 0, sentence_end_ = 0;
};
