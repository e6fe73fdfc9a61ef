#include "lm/language_model.h"

#include <stdexcept>

#include "common/text.h"

LanguageModel::LanguageModel(std::shared_ptr<Vocabulary> vocabulary, Column<Ngram> ngrams, Column<Context> contexts,
                             std::vector<uint32_t> order_starts)
    : vocabulary_(std::move(vocabulary)),
      ngrams_(std::move(ngrams)),
      contexts_(std::move(contexts)),
      order_starts_(std::move(order_starts)),
      table_(ngrams_.data() + vocabulary_->size()),
      slots_(ngrams_.size() - vocabulary_->size()) {
  if (ngrams_.size() <= vocabulary_->size() || order() < 1 || order() > kMaxOrder)
    throw std::invalid_argument("the language model's arrays do not fit its vocabulary");
  unknown_ = id(hash_word("<unk>"));
  sentence_end_ = id(hash_word("</s>"));
}

std::vector<float> LanguageModel::sentence_scores(const std::vector<std::string>& words) const {
  std::vector<float> scores(words.size() + 1);
  State state = sentence_start();
  for (size_t i = 0; i < words.size(); ++i) state = advance(state, id(hash_word(words[i])), scores[i]);
  advance(state, sentence_end_, scores.back());
  return scores;
}

std::vector<double> LanguageModel::text_scores(const std::vector<std::string>& texts) const {
  std::vector<double> scores;
  Fields words;
  for (const std::string& text : texts) {
    split_words(text, words);
    float score = 0;
    State state = sentence_start();
    for (std::string_view word : words) state = advance(state, id(hash_word(word)), score);
    advance(state, sentence_end_, score);
    scores.push_back(score);
  }
  return scores;
}

std::vector<float> LanguageModel::row_scores(std::span<const int32_t> words, int width) const {
  std::vector<float> scores(words.size() / width);
  for (size_t row = 0; row < scores.size(); ++row) {
    State state = kNoHistory;
    for (int32_t word : words.subspan(row * width, width)) {
      if (static_cast<size_t>(word) >= vocabulary_->size()) throw std::out_of_range("no such word id");
      scores[row] = 0;
      state = advance(state, word, scores[row]);
    }
  }
  return scores;
}

NgramRows LanguageModel::rows(int order) const {
  // Per context, the n-gram that has its words.
  std::vector<const Ngram*> spelling(contexts_.size());
  auto is_context = [&](const Ngram& ngram) { return length(ngram.next) == length(ngram.context) + 1; };
  for (const Ngram& ngram : ngrams_)
    if (ngram.word != kFreeSlot && is_context(ngram)) spelling[ngram.next] = &ngram;

  NgramRows rows;
  for (const Ngram& ngram : ngrams_) {
    if (ngram.word == kFreeSlot || length(ngram.context) + 1 != order) continue;
    rows.words.resize(rows.words.size() + order);
    auto word = rows.words.rbegin();
    for (const Ngram* part = &ngram; part; part = spelling[part->context]) *word++ = part->word;
    rows.log_probabilities.push_back(0 - std::fabs(ngram.cost) / kLn10);  // never -0
    rows.backoffs.push_back(is_context(ngram) ? contexts_[ngram.next].backoff / kLn10 : 0);
  }
  return rows;
}
