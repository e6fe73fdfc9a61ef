#include "search/scoring.h"

#include <atomic>
#include <numeric>

namespace {

// In nats. A smaller bonus opens fewer cubes, and risks more search errors.
constexpr float kLmBonus = 4;

// The language models' scores for a target with no context; a gap starts a new history.
LmScores isolated_scores(const Scoring& scoring, const PairTable& table, size_t pair) {
  float* memo = table.memo(scoring.lms->serial, scoring.lm_count());
  LmScores scores{};
  for (size_t i = 0; i < scoring.lm_count(); ++i) {
    float unshared = 0;
    float* known = memo ? &memo[pair * scoring.lm_count() + i] : &unshared;
    __atomic_load(known, &scores[i], __ATOMIC_RELAXED);  // libc++ has no std::atomic_ref before version 19
    if (scores[i] != 0) continue;
    const LanguageModel& lm = scoring.lm(i);
    LanguageModel::State state = LanguageModel::kNoHistory;
    for (int32_t word : table.target(pair)) {
      if (is_gap(word)) state = LanguageModel::kNoHistory;
      else state = lm.advance(state, lm.id(table.vocabulary->hash(word)), scores[i]);
    }
    __atomic_store(known, &scores[i], __ATOMIC_RELAXED);
  }
  return scores;
}

float dot(std::span<const float> values, const float* weights) {
  return std::inner_product(values.begin(), values.end(), weights, 0.f);
}

}  // namespace

LanguageModels::LanguageModels(std::vector<std::shared_ptr<LanguageModel>> models) : all(std::move(models)) {
  static std::atomic<uint64_t> made;
  serial = ++made;
  if (all.size() > kMaxLanguageModels) throw std::invalid_argument("more than two language models");
}

float Scoring::optimism(std::span<const float> slopes) const {
  float bonus = 0;
  for (int column : columns.language_models) bonus += kLmBonus * std::abs(slopes[column]);
  return bonus;
}

std::vector<uint32_t> best_pairs(const Scoring& scoring, const TableUse& use, const Group& group) {
  const Candidates& candidates = *use.candidates;
  const PairTable& table = *group.table;
  thread_local std::vector<float> score_weights;
  score_weights.clear();
  for (int column : use.columns) score_weights.push_back(scoring.weights[column]);
  const float* weights = score_weights.data();
  size_t kept = use.limit ? std::min(use.limit, group.count) : group.count;
  thread_local std::vector<std::pair<float, uint32_t>> costs;
  costs.clear();
  size_t considered = use.in_file_order ? kept : group.count;
  for (uint32_t i = 0; i < considered; ++i) {
    auto target = table.target(group.pair(i));
    float score =
        dot(table.scores_of(group.pair(i)).first(candidates.table_width), weights) +
        dot(candidates.extra_of(group.row + i), weights + candidates.table_width) -
        scoring.weights[scoring.columns.word_penalty] * (target.size() - std::ranges::count_if(target, is_gap));
    costs.emplace_back(-score - scoring.weigh(isolated_scores(scoring, table, group.pair(i))), i);
  }
  std::partial_sort(costs.begin(), costs.begin() + kept, costs.end());
  std::vector<uint32_t> best(kept);
  for (size_t i = 0; i < kept; ++i) best[i] = costs[i].second;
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
  return &option;
}

void Options::append_group(const TableUse& use, int table_number, const Group& group, std::vector<const Option*>& out) {
  const PairTable& table = *group.table;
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
    option.lm_estimates = isolated_scores(scoring_, table, pair);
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
