// The ARPA text format.
#pragma once

#include "common/text.h"
#include "lm/ngram_collector.h"

class ArpaReader : public LineReader {
 public:
  std::shared_ptr<LanguageModel> finish();

 private:
  void parse(const Fields& words) override;
  void parse_count(const Fields& words);
  void begin_section(std::string_view heading);
  void parse_ngram(const Fields& words);
  void make_room();

  std::shared_ptr<Vocabulary> vocabulary_ = std::make_shared<Vocabulary>();
  NgramCollector collector_{vocabulary_};
  std::vector<size_t> announced_;
  size_t order_ = 0, read_ = 0;  // of the current section
  size_t read_in_all_ = 0, room_ = 0;
  bool started_ = false, ended_ = false;
};

// The lines for n x `order` word ids; `backoffs` is empty at the top order.
std::string format_arpa(const Vocabulary& vocabulary, std::span<const int32_t> words, int order,
                        std::span<const float> log_probabilities, std::span<const float> backoffs);
