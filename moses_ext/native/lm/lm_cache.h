// One search asks a language model the same few thousand questions again and again. This keeps the last answers.
#pragma once

#include "lm/language_model.h"

class LmCache {
 public:
  using State = LanguageModel::State;
  explicit LmCache(const LanguageModel& model) : model_(model) {}

  State advance(State state, uint32_t word, float& score) {
    Answer& answer = answers_[LanguageModel::home_slot(state, word, kAnswers)];
    uint64_t question = uint64_t{state} << 32 | word;
    if (answer.question != question) {
      answer = {question, 0, 0};
      answer.next = model_.advance(state, word, answer.score);
    }
    score += answer.score;
    return answer.next;
  }

 private:
  struct Answer {
    uint64_t question = LanguageModel::kFreeSlot;
    float score;
    State next;
  };
  static constexpr size_t kAnswers = 4096;

  const LanguageModel& model_;
  std::vector<Answer> answers_ = std::vector<Answer>(kAnswers);
};
