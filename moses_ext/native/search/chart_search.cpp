// CKY search over hierarchical rules, with glue rules that join their translations from left to right (Chiang 2007).
#include "search/beam.h"
#include "search/lm_boundary.h"
#include "search/search.h"

namespace {

using State = std::array<LmBoundary, kMaxLanguageModels>;
using Item = Hypothesis<State>;
using Cell = std::vector<Item>;
using Rules = std::vector<const Option*>;

constexpr float kLmBonus = 4;               // nats at each join
constexpr size_t kFewestCubesToGuess = 12;  // fitting a tangent costs as much as opening so many

// The rules of one source side, over the cells under its gaps.
struct Cube {
  const Rules* rules;
  std::array<const Cell*, 2> gaps;
};

class ChartSearch {
 public:
  // `whole` has the features of a good translation of the sentence. Without them a network sees each span alone.
  ChartSearch(const Scoring& scoring, const SearchSettings& settings, const Sentence& sentence,
              std::vector<float> whole = {})
      : scoring_(scoring),
        settings_(settings),
        sentence_(sentence),
        length_(sentence.size()),
        max_span_(std::min(settings.max_span, length_)),
        cells_(at(length_, length_) + 1),
        matches_(cells_.size()),
        prefixes_(length_ + 1),
        whole_(std::move(whole)) {}

  Nbest run(const std::vector<TableUse>& tables, const Constraints& constraints, const Glue& glue) {
    for (size_t table = 0; table < tables.size(); ++table)
      for (const Group& group : tables[table].candidates->groups) add_group(tables[table], table, group);
    for (int word = 0; word < length_; ++word) {
      std::vector<Cube>& cubes = matches_[at(word, word + 1)];
      if (cubes.empty()) cubes.push_back({only(options_.unknown(sentence_.word(word), settings_.drop_unknown)), {}});
    }
    for (const GivenTranslation& span : constraints.given) {
      const Option* option = options_.given(span.words, span.score, constraints.columns, nullptr);
      matches_[at(span.start, span.end)].push_back({only(option), {}});
    }

    const Rules* join = only(options_.glue(2, 0, glue.column, glue.join));
    at_sentence_start_ = true;
    prefixes_[0] = fill(0, 0, {{only(options_.glue(0, 1, glue.column, glue.start)), {}}});
    at_sentence_start_ = false;
    for (int end = 1; end <= length_; ++end) {
      std::vector<Cube> joins;
      for (int start = end - 1; start >= 0 && end - start <= max_span_; --start) {
        cells_[at(start, end)] = fill(start, end, std::move(matches_[at(start, end)]));
        joins.push_back({join, {&prefixes_[start], &cells_[at(start, end)]}});
      }
      prefixes_[end] = fill(0, end, std::move(joins));
    }
    at_sentence_end_ = true;
    beam_.end_search(fill(0, length_, {{only(options_.glue(1, 1, glue.column, glue.end)), {&prefixes_[length_]}}}));
    return forest_.best(scoring_, settings_);
  }

  // What `Beam` asks of the cell being filled. A corner is (rule, item under each gap).
  size_t size() const { return cubes_.size(); }
  Corner extent(uint32_t number) const {
    const Cube& cube = cubes_[number];
    return {uint32_t(cube.rules->size()), cube.gaps[0] ? uint32_t(cube.gaps[0]->size()) : 1,
            cube.gaps[1] ? uint32_t(cube.gaps[1]->size()) : 1};
  }
  static constexpr bool kOneWayToACorner = false;
  float delay(uint32_t, Corner) const { return 0; }
  float promise(uint32_t number) {
    const Cube& cube = cubes_[number];
    // Each gap brings a join at which the language model may be pleased.
    int joins = 1;
    for (const Cell* gap : cube.gaps)
      if (gap) ++joins;
    if (!scoring_.network) return linear_estimate(cube) + joins * optimism_;
    if (cubes_.size() < kFewestCubesToGuess) return kAlwaysOpen;
    return tangent_.score(with_outside(estimated_features(cube))) + joins * optimism_;
  }

  void build(uint32_t number, Corner corner, Item& item, float* features) {
    const Cube& cube = cubes_[number];
    const Option& rule = *(*cube.rules)[corner[0]];
    const Item* children[2] = {};
    item.edge = {&rule, {kNoNode, kNoNode}, start_, end_, 0};
    item.score = rule.score;
    for (int gap = 0; gap < 2 && cube.gaps[gap]; ++gap) {
      children[gap] = &(*cube.gaps[gap])[corner[gap + 1]];
      item.edge.tails[gap] = children[gap]->node;
      item.score += children[gap]->score;
    }

    LmScores lm_scores{};
    item.signature = kEmptyPhrase;
    for (size_t i = 0; i < scoring_.lm_count(); ++i) {
      const LanguageModel& lm = scoring_.lm(i);
      LmBoundary& boundary = item.state[i];
      if (at_sentence_start_) boundary = {.left = {}, .open = false, .right = lm.sentence_start()};
      for (const Word& word : rule.words) {
        if (word.text) boundary.append(lm, word.lm_ids[i], lm_scores[i]);
        else if (&word == rule.words.data()) boundary = children[word.gap]->state[i];
        else boundary.append(lm, children[word.gap]->state[i], lm_scores[i]);
      }
      if (at_sentence_end_) boundary.append(lm, lm.sentence_end(), lm_scores[i]);
      item.signature = boundary.signature(item.signature);
    }
    item.score += scoring_.weigh(lm_scores);
    item.rank = item.score;
    if (!scoring_.network) return;

    std::copy_n(rule.features, scoring_.width(), features);
    for (const Item* child : children)
      for (size_t f = 0; child && f < scoring_.width(); ++f) features[f] += beam_.features(*child)[f];
    scoring_.add(lm_scores, features);
    item.rank = scoring_.network->quick_score(with_outside({features, scoring_.width()}).data());
  }

 private:
  size_t at(int start, int end) const { return start * (max_span_ + 1) + end - start; }
  const Rules* only(const Option* rule) { return &rules_.emplace_back(Rules{rule}); }

  static float linear_estimate(const Cube& cube) {
    float score = cube.rules->front()->estimate;
    for (const Cell* gap : cube.gaps)
      if (gap) score += gap->front().score;
    return score;
  }

  // Those of the first corner, without what the language model makes of its joins.
  std::span<float> estimated_features(const Cube& cube) {
    const Option& rule = *cube.rules->front();
    std::copy_n(rule.features, estimated_.size(), estimated_.begin());
    scoring_.add(rule.lm_estimates, estimated_.data());
    for (const Cell* gap : cube.gaps)
      if (gap)
        std::ranges::transform(estimated_, std::span(beam_.features(gap->front()), estimated_.size()),
                               estimated_.begin(), std::plus());
    return estimated_;
  }

  std::span<float> with_outside(std::span<const float> features) {
    std::ranges::transform(features, outside_, shown_.begin(), std::plus());
    return shown_;
  }

  void add_group(const TableUse& use, int table, const Group& group) {
    Rules& rules = rules_.emplace_back();
    options_.append_group(use, table, group, rules);
    options_.rank(rules, 0, whole_);
    for (int start = 0; start < length_; ++start) match(group.pattern, start, start, {&rules, {}});
  }

  // Notes every way in which the rest of a pattern matches from word `next` on.
  void match(std::span<const int32_t> pattern, int start, int next, Cube cube) {
    if (pattern.empty()) {
      matches_[at(start, next)].push_back(cube);
      return;
    }
    int last_end = std::min(length_, start + max_span_) - (pattern.size() - 1);
    if (!is_gap(pattern[0])) {
      if (next < last_end && sentence_.words[next] == pattern[0]) match(pattern.subspan(1), start, next + 1, cube);
      return;
    }
    for (int end = next + 1; end <= last_end; ++end) {
      cube.gaps[gap_number(pattern[0])] = &cells_[at(next, end)];
      match(pattern.subspan(1), start, end, cube);
    }
  }

  Cell fill(int start, int end, std::vector<Cube> cubes) {
    std::erase_if(cubes, [](const Cube& cube) {
      return std::ranges::any_of(cube.gaps, [](const Cell* gap) { return gap && gap->empty(); });
    });
    cubes_ = std::move(cubes);
    start_ = start;
    end_ = end;
    if (scoring_.network && !cubes_.empty()) prepare_network();
    return beam_.fill(*this);
  }

  void prepare_network() {
    std::span<float> likeliest = estimated_features(*std::ranges::max_element(cubes_, {}, linear_estimate));
    // The rest of the sentence is taken to be what the whole has beyond the cell's likeliest item.
    if (whole_.empty() || at_sentence_end_) std::ranges::fill(outside_, 0);
    else std::ranges::transform(whole_, likeliest, outside_.begin(), std::minus());
    // A cell's rivals have similar features, so the network is nearly linear among them.
    if (cubes_.size() >= kFewestCubesToGuess) {
      tangent_.fit(*scoring_.network, with_outside(likeliest));
      optimism_ = scoring_.optimism(tangent_.slopes, kLmBonus);
    }
  }

  const Scoring& scoring_;
  const SearchSettings& settings_;
  const Sentence& sentence_;
  int length_, max_span_;
  float optimism_ = scoring_.optimism(scoring_.weights, kLmBonus);
  Tangent tangent_;
  std::vector<float> estimated_ = std::vector<float>(scoring_.width());
  std::vector<float> outside_ = estimated_, shown_ = estimated_;
  Options options_{scoring_};
  Forest forest_{false};
  Beam<State> beam_{scoring_, settings_, forest_};
  std::vector<Cell> cells_;
  std::vector<std::vector<Cube>> matches_;
  std::vector<Cell> prefixes_;  // glued translations of the first words
  std::deque<Rules> rules_;
  std::vector<float> whole_;
  // The cell being filled.
  std::vector<Cube> cubes_;
  uint16_t start_ = 0, end_ = 0;
  bool at_sentence_start_ = false, at_sentence_end_ = false;
};

}  // namespace

Nbest search_chart(const Scoring& scoring, const SearchSettings& settings, const std::vector<TableUse>& tables,
                   const Constraints& constraints, const Glue& glue) {
  const Sentence& sentence = tables[0].candidates->sentence;
  std::vector<float> whole;
  if (scoring.network && scoring.needs_whole_sentence) {
    Scoring linear = scoring;
    linear.network = nullptr;
    SearchSettings first_pass = settings;
    first_pass.nbest = 1;
    whole = ChartSearch(linear, first_pass, sentence).run(tables, constraints, glue).features;
  }
  return ChartSearch(scoring, settings, sentence, std::move(whole)).run(tables, constraints, glue);
}
