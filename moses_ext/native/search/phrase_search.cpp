// Phrase-based search (Koehn et al. 2003) with one stack for each number of covered words.
#include <numeric>

#include "lm/lm_cache.h"
#include "search/beam.h"
#include "search/search.h"

namespace {

constexpr float kLmBonus = 1;  // nats
// Hypotheses of one cube have the same future, so a lag behind its first corner is more telling than one behind another
// cube. It counts so many times again. These were chosen by the model score on en-hi's and ja-en's dev sets.
constexpr float kOptionDelay = 0.5, kItemDelay = 1.5;

struct State {
  std::array<LanguageModel::State, kMaxLanguageModels> lm;
  uint32_t cube;  // that made it
};
using Item = Hypothesis<State>;

// The hypotheses of a stack that cover the same words and end at the same one, best first.
struct Front {
  Coverage covered;
  Hash coverage;
  int end;
  std::span<const Item> items;
};

struct SpanOptions {
  std::vector<const Option*> options;
  float future = -std::numeric_limits<float>::infinity();
  Hash coverage = 0;
};

// A front, followed by a span's options.
struct Cube {
  const Front* front;
  const SpanOptions* span;
  uint16_t start, end;
  Openings open;
  float future, promise;
  uint32_t future_features;
};

// Puts items of one key together, in their old order, and returns where each group ends.
template <class Key>
std::vector<uint32_t> group_by(std::vector<Item>& items, Key key) {
  HashMap<uint32_t> numbers;
  numbers.reserve(items.size());
  std::vector<uint32_t> groups(items.size()), places(items.size() + 1);
  for (size_t i = 0; i < items.size(); ++i) {
    groups[i] = numbers.insert(key(items[i]), numbers.size()).first;
    ++places[groups[i] + 1];
  }
  places.resize(numbers.size());
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<Item> grouped(items.size());
  for (size_t i = 0; i < items.size(); ++i) grouped[places[groups[i]]++] = items[i];
  items = std::move(grouped);
  return places;
}

class PhraseSearch {
 public:
  PhraseSearch(const Scoring& scoring, const SearchSettings& settings, const Sentence& sentence,
               const Constraints& constraints)
      : scoring_(scoring),
        settings_(settings),
        sentence_(sentence),
        constraints_(constraints),
        length_(sentence.size()),
        spans_((length_ + 1) * (length_ + 1)),
        waiting_(length_ + 1),
        stacks_(length_ + 1),
        totals_(scoring.width()) {
    for (size_t i = 0; i < scoring.lm_count(); ++i) lms_.emplace_back(scoring.lm(i));
  }

  Nbest run(const std::vector<TableUse>& tables) {
    collect_options(tables);
    estimate_futures();
    for (int word = 0; word < length_; ++word)
      outlook_.include(spans_[at(word, word + 1)].options[0]->order, 1.f / length_);

    Item empty{};
    for (size_t i = 0; i < scoring_.lm_count(); ++i) empty.state.lm[i] = scoring_.lm(i).sentence_start();
    empty.edge = {nullptr, {kNoNode, kNoNode}, kNoStart, 0, 0};
    empty.features = beam_.store_features(totals_.data());
    forest_.edges.push_back(empty.edge);
    empty.node = forest_.end_node();
    stacks_[0] = {empty};
    plan_cubes(fronts_.emplace_back(Front{{}, 0, 0, stacks_[0]}), 0);

    for (covered_ = 1; covered_ <= length_; ++covered_) {
      cubes_ = std::move(waiting_[covered_]);
      stacks_[covered_] = beam_.fill(*this);
      if (covered_ < length_) form_fronts();
    }
    beam_.end_search(stacks_[length_]);
    return forest_.best(scoring_, settings_);
  }

  // What `Beam` asks of the stack being filled. A corner is (option, item of the front).
  size_t size() const { return cubes_.size(); }
  Corner extent(uint32_t cube) const {
    return {uint32_t(cubes_[cube].span->options.size()), uint32_t(cubes_[cube].front->items.size()), 1};
  }
  float promise(uint32_t cube) const { return scoring_.network ? kAlwaysOpen : cubes_[cube].promise + optimism_; }
  static constexpr bool kOneWayToACorner = true;
  float delay(uint32_t number, Corner corner) const {
    if (scoring_.network) return 0;
    std::span<const Item> items = cubes_[number].front->items;
    const auto& options = cubes_[number].span->options;
    return kOptionDelay * (worth(*options[0]) - worth(*options[corner[0]])) +
           kItemDelay * (items[0].rank - items[corner[1]].rank);
  }

  void build(uint32_t number, Corner corner, Item& item, float* features) {
    const Cube& cube = cubes_[number];
    const Item& previous = cube.front->items[corner[1]];
    const Option& option = *cube.span->options[corner[0]];
    LmScores lm_scores{};
    Hash signature = (cube.front->coverage ^ cube.span->coverage) + cube.end;
    bool is_finished = covered_ == length_;
    for (size_t i = 0; i < lms_.size(); ++i) {
      LanguageModel::State state = previous.state.lm[i];
      for (const Word& word : option.words) state = lms_[i].advance(state, word.lm_ids[i], lm_scores[i]);
      if (is_finished) lms_[i].advance(state, scoring_.lm(i).sentence_end(), lm_scores[i]);
      item.state.lm[i] = state;
      signature = extend(signature, uint64_t{state} << 16);  // clear of `end`, since `extend` adds
    }
    if (scoring_.columns.reordering >= 0 && cube.open.swap)
      signature += uint64_t{cube.start} << 48;  // clear of `end` too
    item.signature = extend(signature, is_finished ? 0 : option.order.forward_key);
    item.state.cube = number;
    item.edge = {&option, {previous.node, kNoNode}, cube.start, cube.end, 0};
    item.score =
        previous.score + option.score + scoring_.weigh(lm_scores) + order_score(previous, option, cube.start, cube.end);
    item.rank = item.score + cube.future + (is_finished ? 0 : outlook_.next_step(option.order, cube.open));
    if (!scoring_.network) return;

    // The network is trained on whole translations, so it is shown the totals that this one is expected to reach.
    const float *before = beam_.features(previous), *future = future_features_.data() + cube.future_features;
    for (size_t f = 0; f < totals_.size(); ++f) features[f] = before[f] + option.features[f];
    scoring_.add(lm_scores, features);
    each_order_feature(previous, option, cube.start, cube.end,
                       [&](int column, float value) { features[column] += value; });
    for (size_t f = 0; f < totals_.size(); ++f) totals_[f] = features[f] + future[f];
    item.rank = scoring_.network->quick_score(totals_.data());
  }

 private:
  static constexpr uint16_t kNoStart = 0xffff;

  size_t at(int start, int end) const { return start * (length_ + 1) + end; }
  float* span_features(int start, int end) { return span_features_.data() + at(start, end) * scoring_.width(); }

  template <class Visit>
  void each_order_feature(const Item& previous, const Option& option, int start, int end, Visit visit) const {
    visit(scoring_.columns.distortion, -std::abs(start - previous.edge.end));
    int orientation = orientation_of(previous.edge.start, previous.edge.end, start, end);
    if (option.reordering) visit(scoring_.columns.reordering + orientation, option.reordering[orientation]);
    if (previous.edge.option && previous.edge.option->reordering)
      visit(scoring_.columns.reordering + kForward + orientation,
            previous.edge.option->reordering[kForward + orientation]);
  }
  float order_score(const Item& previous, const Option& option, int start, int end) const {
    int orientation = orientation_of(previous.edge.start, previous.edge.end, start, end);
    float score = option.order.weighted[orientation] - distortion_weight_ * std::abs(start - previous.edge.end);
    return previous.edge.option ? score + previous.edge.option->order.weighted[kForward + orientation] : score;
  }
  // What an option is likely to add, whatever its neighbours. A network is shown no reordering that is yet to come.
  float worth(const Option& option) const {
    return scoring_.network ? option.estimate : option.estimate + option.order.usual_before + option.order.usual_after;
  }

  void collect_options(const std::vector<TableUse>& tables) {
    std::vector<const Option*> made;
    for (size_t table = 0; table < tables.size(); ++table) {
      for (const Group& group : tables[table].candidates->groups) {
        made.clear();
        options_.append_group(tables[table], table, group, made);
        int words = group.pattern.size();
        longest_ = std::max(longest_, words);
        for (int start = 0; start + words <= length_; ++start) {
          if (!std::equal(group.pattern.begin(), group.pattern.end(), sentence_.words.begin() + start)) continue;
          auto& options = spans_[at(start, start + words)].options;
          std::ranges::copy_if(made, std::back_inserter(options),
                               [&](const Option* pair) { return constraints_.admits(*pair, start, start + words); });
        }
      }
    }
    for (const GivenTranslation& span : constraints_.given) {
      longest_ = std::max(longest_, span.end - span.start);
      const float* reordering = reordering_of(span, *tables[0].candidates);
      spans_[at(span.start, span.end)].options.push_back(
          options_.given(span.words, span.score, constraints_.columns, reordering));
    }
    for (int word = 0; word < length_; ++word) {
      auto& options = spans_[at(word, word + 1)].options;
      if (options.empty()) options.push_back(options_.unknown(sentence_.word(word), settings_.drop_unknown));
    }
    for (SpanOptions& span : spans_) {
      options_.rank(span.options, settings_.span_options);
      if (!scoring_.network)
        std::ranges::stable_sort(span.options, std::greater(), [&](const Option* option) { return worth(*option); });
    }
  }

  // A given translation has the reordering scores of the equal pair, if there is one.
  const float* reordering_of(const GivenTranslation& span, const Candidates& pairs) const {
    if (scoring_.columns.reordering < 0) return nullptr;
    std::vector<std::string> source;
    for (int word = span.start; word < span.end; ++word) source.push_back(sentence_.word(word));
    if (scoring_.reordering) {
      auto* scores = scoring_.reordering->find(ordered_key(side_hash(source, false), side_hash(span.words, true)));
      return scores ? scores->data() : nullptr;
    }
    int64_t row = pairs.find(source, span.words);
    if (row < 0) return nullptr;
    const Group& group = pairs.group_of(row);
    return group.table->reordering_of(group.pair(row - group.row)).data();
  }

  // The best estimate for each span, by one option or by splitting it.
  void estimate_futures() {
    if (scoring_.network) span_features_.resize(spans_.size() * scoring_.width());
    for (int start = length_; start >= 0; --start) {
      spans_[at(start, start)].future = 0;
      for (int end = start + 1; end <= length_; ++end) {
        SpanOptions& span = spans_[at(start, end)];
        span.coverage = spans_[at(start, end - 1)].coverage ^ extend(kEmptyPhrase, end);
        int best_split = 0;
        if (!span.options.empty()) span.future = worth(*span.options[0]);
        for (int split = start + 1; split < end && split <= start + longest_; ++split) {
          float future = spans_[at(start, split)].future + spans_[at(split, end)].future;
          if (future > span.future) {
            span.future = future;
            best_split = split;
          }
        }
        if (scoring_.network) set_span_features(start, best_split, end);
      }
    }
  }

  // The features behind a span's estimate. `split` is 0 if that is a single option's.
  void set_span_features(int start, int split, int end) {
    float* features = span_features(start, end);
    if (split) {
      for (size_t f = 0; f < scoring_.width(); ++f)
        features[f] = span_features(start, split)[f] + span_features(split, end)[f];
      return;
    }
    const Option& option = *spans_[at(start, end)].options[0];
    std::copy_n(option.features, scoring_.width(), features);
    scoring_.add(option.lm_estimates, features);
  }

  // Groups the stack that has just been filled, and plans what follows each group.
  void form_fronts() {
    std::vector<Item>& stack = stacks_[covered_];
    auto coverage = [&](const Item& item) {
      return cubes_[item.state.cube].front->coverage ^ cubes_[item.state.cube].span->coverage;
    };
    std::vector<uint32_t> ends =
        group_by(stack, [&](const Item& item) { return extend(coverage(item), item.edge.end); });
    uint32_t first = 0;
    for (uint32_t last : ends) {
      const Cube& cube = cubes_[stack[first].state.cube];
      Front& front = fronts_.emplace_back(
          Front{cube.front->covered, coverage(stack[first]), cube.end, std::span(stack).subspan(first, last - first)});
      for (int word = cube.start; word < cube.end; ++word) front.covered.set(word);
      plan_cubes(front, covered_);
      first = last;
    }
  }

  // Queues a cube for every span that may come next, at the stack that it leads to.
  void plan_cubes(const Front& front, int covered) {
    runs_.clear();
    float future = 0;
    for (int start = 0, end = 0; start < length_; start = ++end) {
      while (end < length_ && !front.covered[end]) ++end;
      if (end == start) continue;
      runs_.emplace_back(start, end);
      future += spans_[at(start, end)].future;
    }
    int limit = settings_.distortion_limit < 0 ? length_ : settings_.distortion_limit;
    bool constrained = constraints_.limits_reordering();
    for (auto [left, right] : runs_) {
      int first_gap = runs_[0].first;
      for (int start = std::max(left, front.end - limit); start < right && start <= front.end + limit; ++start) {
        int last_end = std::min(right, start + longest_);
        if (start != first_gap) last_end = std::min(last_end, first_gap + limit);  // or there is no way back
        for (int end = start + 1; end <= last_end; ++end) {
          const SpanOptions& span = spans_[at(start, end)];
          if (span.options.empty()) continue;
          if (constrained && !constraints_.may_follow(front.covered, first_gap, start, end, settings_.distortion_limit))
            continue;
          float rest =
              future - spans_[at(left, right)].future + spans_[at(left, start)].future + spans_[at(end, right)].future;
          Openings open{.monotone = (end < right), .swap = (left < start)};
          const Item& best = front.items[0];
          const Option& option = *span.options[0];
          float promise = best.score + option.estimate + order_score(best, option, start, end);
          if (int runs = runs_.size() - 1 + open.monotone + open.swap) {
            rest += outlook_.later_jumps(runs);
            promise += outlook_.next_step(option.order, open);
          }
          waiting_[covered + end - start].push_back({&front, &span, uint16_t(start), uint16_t(end), open, rest,
                                                     promise + rest, uint32_t(future_features_.size())});
          if (scoring_.network) append_future_features(left, start, end, right);
        }
      }
    }
  }

  // Of what stays uncovered once [start, end) is taken from the run [left, right).
  void append_future_features(int left, int start, int end, int right) {
    future_features_.resize(future_features_.size() + totals_.size());
    std::span<float> future = std::span(future_features_).last(totals_.size());
    auto add = [&](int from, int to) {
      for (size_t f = 0; f < future.size(); ++f) future[f] += span_features(from, to)[f];
    };
    add(left, start);
    add(end, right);
    for (auto [from, to] : runs_)
      if (from != left) add(from, to);
  }

  const Scoring& scoring_;
  const SearchSettings& settings_;
  const Sentence& sentence_;
  const Constraints& constraints_;
  int length_, longest_ = 1, covered_ = 0;
  float optimism_ = scoring_.optimism(scoring_.weights, kLmBonus);
  float distortion_weight_ = scoring_.weights[scoring_.columns.distortion];
  std::vector<LmCache> lms_;
  OrderOutlook outlook_;
  Options options_{scoring_};
  Forest forest_{true};
  Beam<State> beam_{scoring_, settings_, forest_};
  std::vector<SpanOptions> spans_;
  std::vector<std::vector<Cube>> waiting_;
  std::vector<Cube> cubes_;
  std::vector<std::vector<Item>> stacks_;
  std::deque<Front> fronts_;
  std::vector<std::pair<int, int>> runs_;  // of uncovered words
  std::vector<float> totals_, span_features_, future_features_;
};

}  // namespace

Nbest search_phrases(const Scoring& scoring, const SearchSettings& settings, const std::vector<TableUse>& tables,
                     const Constraints& constraints) {
  const Sentence& sentence = tables[0].candidates->sentence;
  Nbest nbest = PhraseSearch(scoring, settings, sentence, constraints).run(tables);
  if (!nbest.texts.empty()) return nbest;
  // Zones can lead every surviving hypothesis into a dead end. The source's own order never does.
  SearchSettings monotone = settings;
  monotone.distortion_limit = 0;
  return PhraseSearch(scoring, monotone, sentence, constraints).run(tables);
}
