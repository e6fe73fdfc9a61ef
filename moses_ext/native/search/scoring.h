// What both searches share: the features with their weights, and the options that tables offer.
#pragma once

#include <deque>

#include "lm/language_model.h"
#include "search/network.h"
#include "search/order_scores.h"
#include "tables/text_table.h"

constexpr size_t kMaxLanguageModels = 2;
constexpr float kUnknownWordScore = -100;

using LmScores = std::array<float, kMaxLanguageModels>;

// Where each feature stands in a feature vector.
struct Columns {
  int word_penalty, phrase_penalty, unknown, distortion;
  int reordering;  // the first of six, or -1
  std::vector<int> language_models;
};

struct LanguageModels {
  explicit LanguageModels(std::vector<std::shared_ptr<LanguageModel>> models);
  std::vector<std::shared_ptr<LanguageModel>> all;
  uint64_t serial;  // tells tables whose scores they have memorised
};

struct SearchSettings {
  size_t pop_limit;  // 0: no cube pruning
  size_t stack_size, span_options, nbest;
  float beam;  // a log ratio
  int distortion_limit, max_span;
  bool distinct, drop_unknown;
};

struct Scoring {
  std::shared_ptr<LanguageModels> lms;
  std::shared_ptr<ReorderingTable> reordering;  // null: tables carry their own scores
  std::shared_ptr<Network> network;             // null: hypotheses are ranked by the weights
  Columns columns;
  std::vector<float> weights;
  bool needs_whole_sentence;  // the network is never shown a span's features alone

  size_t width() const { return weights.size(); }
  size_t lm_count() const { return lms->all.size(); }
  const LanguageModel& lm(size_t i) const { return *lms->all[i]; }
  float weigh(const LmScores& scores) const {
    float total = 0;
    for (size_t i = 0; i < lm_count(); ++i) total += weights[columns.language_models[i]] * scores[i];
    return total;
  }
  void add(const LmScores& scores, float* features) const {
    for (size_t i = 0; i < lm_count(); ++i) features[columns.language_models[i]] += scores[i];
  }
  // Cube pruning leaves a cube untouched until its first corner, with this bonus for a good fit between its parts,
  // could win. Fewer `nats` open fewer cubes, and risk more search errors.
  float optimism(std::span<const float> slopes, float nats) const;
};

// How one search takes a sentence's pairs.
struct TableUse {
  std::shared_ptr<Candidates> candidates;
  std::vector<int> columns;  // of each score in a feature vector; those of joined tables need not be adjacent
  size_t limit;              // pairs kept per source side; 0 keeps all
  bool in_file_order;        // the limit keeps the first pairs, not the best
};

// The group's pairs that the limit keeps, best first by their score in isolation.
std::vector<uint32_t> best_pairs(const Scoring& scoring, const TableUse& use, const Group& group);

struct Word {
  const std::string* text;  // null for a gap
  Hash hash;
  int gap;
  std::array<uint32_t, kMaxLanguageModels> lm_ids;
};

struct Option {
  std::span<const Word> words;
  float* features;  // all that do not depend on the option's neighbours
  float score;      // of `features`
  float estimate;   // with the language models' scores for the words alone
  LmScores lm_estimates;
  const float* reordering;  // six scores, or null
  int table, row;           // -1 for unknown words, given translations and glue
  OrderScores order = {};
};

// Makes and owns one sentence's options.
class Options {
 public:
  explicit Options(const Scoring& scoring) : scoring_(scoring) {}

  void append_group(const TableUse& use, int table, const Group& group, std::vector<const Option*>& out);
  const Option* unknown(const std::string& word, bool drop);
  // A translation from outside the tables, with `score` in each of `columns`. `reordering` may be null.
  const Option* given(const std::vector<std::string>& texts, float score, std::span<const int> columns,
                      const float* reordering);
  // An option of gaps alone that also counts `boundaries` sentence marks as words.
  const Option* glue(int gaps, int boundaries, int column, std::span<const float> scores);
  // Best first, by the network if there is one; at most `limit`, unless that is 0.
  // Given the features of a `whole` translation, the network sees that with each option in place of the likeliest.
  void rank(std::vector<const Option*>& options, size_t limit, std::span<const float> whole = {}) const;

 private:
  template <class T>
  struct Arena {
    std::span<T> take(size_t count) {
      if (blocks.empty() || blocks.back().size() + count > blocks.back().capacity())
        blocks.emplace_back().reserve(std::max<size_t>(count, 2048));
      blocks.back().resize(blocks.back().size() + count);
      return std::span(blocks.back()).last(count);
    }
    std::vector<std::vector<T>> blocks;
  };
  Word word(const std::string& text, Hash hash) const;
  Option& begin(std::span<const Word> words);
  const Option* finish(Option& option) const;

  const Scoring& scoring_;
  std::deque<Option> options_;
  Arena<Word> words_;
  Arena<float> features_;
};
