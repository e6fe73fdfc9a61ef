#include "search/scoring.h"

#include <atomic>
#include <numeric>

#include "search/rank_key.h"

namespace {

// The language models' scores for a table's targets with no context; a gap starts a new history.
class IsolatedScores {
 public:
  IsolatedScores(const Scoring& scoring, const PairTable& table)
      : scoring_(scoring),
        table_(table),
        models_(scoring.lm_count()),
        memo_(table.memo(scoring.lms->serial, models_)) {}

  float of(size_t pair, size_t model) const {
    if (!memo_) return compute(pair, model);
    float score, *known = &memo_[pair * models_ + model];
    __atomic_load(known, &score, __ATOMIC_RELAXED);  // libc++ has no std::atomic_ref before version 19
    if (score != 0) return score;
    score = compute(pair, model);
    __atomic_store(known, &score, __ATOMIC_RELAXED);
    return score;
  }

 private:
  [[gnu::noinline]] float compute(size_t pair, size_t model) const {
    const LanguageModel& lm = scoring_.lm(model);
    LanguageModel::State state = LanguageModel::kNoHistory;
    float score = 0;
    for (int32_t word : table_.target(pair)) {
      if (is_gap(word)) state = LanguageModel::kNoHistory;
      else state = lm.advance(state, lm.id(table_.vocabulary->hash(word)), score);
    }
    return score;
  }

  const Scoring& scoring_;
  const PairTable& table_;
  size_t models_;
  float* memo_;
};

float dot(std::span<const float> values, const float* weights) {
  return std::inner_product(values.begin(), values.end(), weights, 0.f);
}

// Of the group's first `count` pairs. Column by column, since a frequent word has thousands.
std::vector<float> scores_alone(const Scoring& scoring, const TableUse& use, const Group& group, size_t count) {
  const Candidates& candidates = *use.candidates;
  const PairTable& table = *group.table;
  std::vector<uint32_t> offsets(count);
  for (size_t i = 0; i < count; ++i) offsets[i] = group.pair(i) - group.first;

  std::vector<float> scores(count);
  for (size_t column = 0; column < candidates.table_width; ++column) {
    float weight = scoring.weights[use.columns[column]];
    const float* values = table.scores.data() + group.first * table.width + column;
    for (size_t i = 0; i < count; ++i) scores[i] += weight * values[offsets[i] * table.width];
  }
  for (size_t column = 0; column < candidates.extra_width; ++column) {
    float weight = scoring.weights[use.columns[candidates.table_width + column]];
    const float* values = candidates.extra.data() + group.row * candidates.extra_width + column;
    for (size_t i = 0; i < count; ++i) scores[i] += weight * values[i * candidates.extra_width];
  }
  float word_weight = scoring.weights[scoring.columns.word_penalty];
  int gaps = std::ranges::count_if(group.pattern, is_gap);
  for (size_t i = 0; i < count; ++i)
    scores[i] -= word_weight * (int(table.target(group.first + offsets[i]).size()) - gaps);
  IsolatedScores isolated(scoring, table);
  for (size_t model = 0; model < scoring.lm_count(); ++model) {
    float weight = scoring.weights[scoring.columns.language_models[model]];
    for (size_t i = 0; i < count; ++i) scores[i] += weight * isolated.of(group.first + offsets[i], model);
  }
  return scores;
}

}  // namespace

LanguageModels::LanguageModels(std::vector<std::shared_ptr<LanguageModel>> models) : all(std::move(models)) {
  static std::atomic<uint64_t> made;
  serial = ++made;
  if (all.size() > kMaxLanguageModels) throw std::invalid_argument("more than two language models");
}

float Scoring::optimism(std::span<const float> slopes, float nats) const {
  float bonus = 0;
  for (int column : columns.language_models) bonus += nats * std::abs(slopes[column]);
  return bonus;
}

std::vector<uint32_t> best_pairs(const Scoring& scoring, const TableUse& use, const Group& group) {
  size_t kept = use.limit ? std::min(use.limit, group.count) : group.count;
  std::vector<float> scores = scores_alone(scoring, use, group, use.in_file_order ? kept : group.count);
  std::vector<uint64_t> ranked(scores.size());
  for (uint32_t i = 0; i < scores.size(); ++i) ranked[i] = rank_key(-scores[i], i);
  std::ranges::partial_sort(ranked, ranked.begin() + kept);
  std::vector<uint32_t> best(kept);
  for (size_t i = 0; i < kept; ++i) best[i] = number_in(ranked[i]);
  return best;
}

Word Options::word(const std::string& text, Hash hash) const {
  Word word{&text, hash, 0, {}};
  for (size_t i = 0; i < scoring_.lm_count(); ++i) word.lm_ids[i] = scoring_.lm(i).id(hash);
  return word;
}

Option& Options::begin(std::span<const Word> words) {
  float* features = features_.take(scoring_.width()).data();
  features[scoring_.columns.word_penalty] -= std::ranges::count_if(words, [](const Word& word) { return word.text; });
  features[scoring_.columns.phrase_penalty] += 1;
  return options_.emplace_back(Option{words, features, 0, 0, {}, nullptr, -1, -1});
}

const Option* Options::finish(Option& option) const {
  option.score = dot(scoring_.weights, option.features);
  option.estimate = option.score + scoring_.weigh(option.lm_estimates);
  if (option.reordering) option.order = {option.reordering, &scoring_.weights[scoring_.columns.reordering]};
  return &option;
}

void Options::append_group(const TableUse& use, int table_number, const Group& group, std::vector<const Option*>& out) {
  const PairTable& table = *group.table;
  IsolatedScores isolated(scoring_, table);
  for (uint32_t i : best_pairs(scoring_, use, group)) {
    size_t pair = group.pair(i);
    auto words = words_.take(table.target(pair).size());
    std::ranges::transform(table.target(pair), words.begin(), [&](int32_t id) {
      return is_gap(id) ? Word{nullptr, 0, gap_number(id), {}}
                        : word(table.vocabulary->word(id), table.vocabulary->hash(id));
    });
    Option& option = begin(words);
    auto column = use.columns.begin();
    for (float score : table.scores_of(pair).first(use.candidates->table_width)) option.features[*column++] = score;
    for (float score : use.candidates->extra_of(group.row + i)) option.features[*column++] = score;
    for (size_t model = 0; model < scoring_.lm_count(); ++model) option.lm_estimates[model] = isolated.of(pair, model);
    if (scoring_.reordering) {
      if (auto* scores = scoring_.reordering->find(group.pair_key(i))) option.reordering = scores->data();
    } else if (scoring_.columns.reordering >= 0) {
      option.reordering = table.reordering_of(pair).data();
    }
    option.table = table_number;
    option.row = group.row + i;
    out.push_back(finish(option));
  }
}

const Option* Options::unknown(const std::string& text, bool drop) {
  // Like Moses, never drop a number.
  bool copied = !drop || text.find_first_of("0123456789") != text.npos;
  auto words = words_.take(copied ? 1 : 0);
  if (copied) words[0] = word(text, hash_word(text));
  Option& option = begin(words);
  option.features[scoring_.columns.unknown] = kUnknownWordScore;
  if (copied)
    for (size_t i = 0; i < scoring_.lm_count(); ++i)
      scoring_.lm(i).advance(LanguageModel::kNoHistory, words[0].lm_ids[i], option.lm_estimates[i]);
  return finish(option);
}

const Option* Options::given(const std::vector<std::string>& texts, float score, std::span<const int> columns,
                             const float* reordering) {
  auto words = words_.take(texts.size());
  std::ranges::transform(texts, words.begin(), [&](const std::string& text) { return word(text, hash_word(text)); });
  Option& option = begin(words);
  for (int column : columns) option.features[column] = score;
  option.reordering = reordering;
  for (size_t i = 0; i < scoring_.lm_count(); ++i) {
    LanguageModel::State state = LanguageModel::kNoHistory;
    for (const Word& word : words) state = scoring_.lm(i).advance(state, word.lm_ids[i], option.lm_estimates[i]);
  }
  return finish(option);
}

const Option* Options::glue(int gaps, int boundaries, int column, std::span<const float> scores) {
  auto words = words_.take(gaps);
  for (int gap = 0; gap < gaps; ++gap) words[gap].gap = gap;
  Option& option = begin(words);
  option.features[scoring_.columns.word_penalty] -= boundaries;
  std::ranges::copy(scores, option.features + column);
  return finish(option);
}

void Options::rank(std::vector<const Option*>& options, size_t limit, std::span<const float> whole) const {
  auto better = [](const Option* a, const Option* b) { return a->estimate > b->estimate; };
  if (!std::ranges::is_sorted(options, better)) std::ranges::stable_sort(options, better);
  if (limit && options.size() > limit) options.resize(limit);
  if (!scoring_.network || options.size() < 2) return;

  std::vector<std::pair<float, const Option*>> ranked;
  std::vector<float> features(scoring_.width()), outside(scoring_.width());
  for (const Option* option : options) {
    std::copy_n(option->features, features.size(), features.begin());
    scoring_.add(option->lm_estimates, features.data());
    if (ranked.empty() && !whole.empty()) std::ranges::transform(whole, features, outside.begin(), std::minus());
    std::ranges::transform(features, outside, features.begin(), std::plus());
    ranked.emplace_back(scoring_.network->quick_score(features.data()), option);
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  std::ranges::transform(ranked, options.begin(), [](const auto& entry) { return entry.second; });
}
