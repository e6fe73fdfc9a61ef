// Lazy k-best extraction (Huang and Chiang 2005). Dropping repeated strings at every node makes distinct lists exact.
#include "search/forest.h"

#include <numeric>
#include <optional>

namespace {

// A polynomial hash of a string of words, which can be concatenated.
struct Yield {
  Hash hash = 0, power = 1;
  void append(Yield other) { *this = {hash * other.power + other.hash, power * other.power}; }
  void append(Hash word) { append({word, 0x9e3779b97f4a7c15ULL}); }
};

struct Derivation {
  float loss;
  uint32_t edge;
  std::array<uint32_t, 2> ranks;
  Yield yield;
  // Reversed, so that a heap gives the least loss first.
  bool operator<(const Derivation& other) const {
    return std::tie(loss, edge, ranks) > std::tie(other.loss, other.edge, other.ranks);
  }
};

class Derivations {
 public:
  Derivations(const Forest& forest, bool distinct)
      : forest_(forest), distinct_(distinct), lists_(forest.edge_starts.size()) {}

  // The node's derivation of that rank, or null. It stays valid until the node is asked again.
  const Derivation* get(uint32_t node, uint32_t rank) {
    if (lists_[node] && rank < lists_[node]->ranked.size()) return &lists_[node]->ranked[rank];
    return find(node, rank);
  }

  // Appends the derivation's words, and its edges with their target spans, children first.
  void unfold(uint32_t node, uint32_t rank, std::vector<const Word*>& words,
              std::vector<std::pair<const Edge*, Step>>& steps) {
    Derivation derivation = *get(node, rank);
    int32_t start = words.size();
    each_part(
        derivation,
        [&](uint32_t tail, uint32_t tail_rank) {
          unfold(tail, tail_rank, words, steps);
          if (forest_.phrase_based) start = words.size();
        },
        [&](const Word& word) { words.push_back(&word); });
    const Edge& edge = forest_.edges[derivation.edge];
    if (edge.option)
      steps.push_back(
          {&edge, {0, edge.start, edge.end, start, int32_t(words.size()), edge.option->table, edge.option->row}});
  }

 private:
  struct List {
    std::vector<Derivation> ranked, queue;
    std::optional<Derivation> last;  // popped, but not yet followed up
  };

  const Derivation* find(uint32_t node, uint32_t rank) {
    if (!lists_[node]) {
      lists_[node] = &opened_.emplace_back();
      lists_[node]->queue.reserve(forest_.edge_starts[node + 1] - forest_.edge_starts[node] + 1);
      for (uint32_t edge = forest_.edge_starts[node]; edge < forest_.edge_starts[node + 1]; ++edge)
        lists_[node]->queue.push_back({forest_.edges[edge].loss, edge, {}, {}});
      std::make_heap(lists_[node]->queue.begin(), lists_[node]->queue.end());
    }
    List& list = *lists_[node];
    while (list.ranked.size() <= rank) {
      if (list.last) push_successors(list, *list.last);
      list.last.reset();
      if (list.queue.empty()) return nullptr;
      std::pop_heap(list.queue.begin(), list.queue.end());
      Derivation next = list.queue.back();
      list.queue.pop_back();
      each_part(
          next, [&](uint32_t tail, uint32_t tail_rank) { next.yield.append(get(tail, tail_rank)->yield); },
          [&](const Word& word) { next.yield.append(word.hash); });
      if (!distinct_ || yields_.insert(extend(ordered_key(node, next.yield.hash), next.yield.power)).second)
        list.ranked.push_back(next);
      list.last = next;
    }
    return &list.ranked[rank];
  }

  template <class OnTail, class OnWord>
  void each_part(const Derivation& derivation, OnTail on_tail, OnWord on_word) {
    const Edge& edge = forest_.edges[derivation.edge];
    if ((forest_.phrase_based || !edge.option) && edge.tails[0] != kNoNode) on_tail(edge.tails[0], derivation.ranks[0]);
    if (!edge.option) return;
    for (const Word& word : edge.option->words) {
      if (word.text) on_word(word);
      else on_tail(edge.tails[word.gap], derivation.ranks[word.gap]);
    }
  }

  // The first tail advances only while the second is at its best, so each derivation has one predecessor.
  void push_successors(List& list, const Derivation& from) {
    for (int side : {0, 1}) {
      uint32_t tail = forest_.edges[from.edge].tails[side];
      if (tail == kNoNode || (side == 0 && from.ranks[1] > 0)) continue;
      if (!get(tail, from.ranks[side] + 1)) continue;
      Derivation next{from.loss, from.edge, from.ranks, {}};
      next.loss += get(tail, from.ranks[side] + 1)->loss - get(tail, from.ranks[side])->loss;
      ++next.ranks[side];
      list.queue.push_back(next);
      std::push_heap(list.queue.begin(), list.queue.end());
    }
  }

  const Forest& forest_;
  bool distinct_;
  std::deque<List> opened_;
  std::vector<List*> lists_;  // by node
  HashMap<bool> yields_;      // with their nodes
};

void add_order_features(const Scoring& scoring, const std::vector<std::pair<const Edge*, Step>>& steps,
                        double* features) {
  const Edge* previous = nullptr;
  for (auto [edge, step] : steps) {
    int previous_end = previous ? previous->end : 0;
    int orientation = orientation_of(previous ? previous->start : -1, previous_end, edge->start, edge->end);
    features[scoring.columns.distortion] -= std::abs(edge->start - previous_end);
    if (edge->option->reordering)
      features[scoring.columns.reordering + orientation] += edge->option->reordering[orientation];
    if (previous && previous->option->reordering)
      features[scoring.columns.reordering + kForward + orientation] +=
          previous->option->reordering[kForward + orientation];
    previous = edge;
  }
}

float sentence_score(const LanguageModel& lm, size_t number, const std::vector<const Word*>& words) {
  float score = 0;
  LanguageModel::State state = lm.sentence_start();
  for (const Word* word : words) state = lm.advance(state, word->lm_ids[number], score);
  lm.advance(state, lm.sentence_end(), score);
  return score;
}

struct Entry {
  std::string text;
  std::vector<float> features;
  double total;
  std::vector<std::pair<const Edge*, Step>> steps;
};

}  // namespace

Nbest Forest::best(const Scoring& scoring, const SearchSettings& settings) const {
  Derivations derivations(*this, settings.distinct);
  uint32_t root = edge_starts.size() - 2;
  std::vector<Entry> entries;
  std::vector<const Word*> words;
  std::vector<double> sums;
  for (uint32_t rank = 0; rank < settings.nbest && derivations.get(root, rank); ++rank) {
    Entry& entry = entries.emplace_back();
    entry.steps.reserve(entries[0].steps.capacity());
    entry.text.reserve(entries[0].text.capacity());
    words.clear();
    derivations.unfold(root, rank, words, entry.steps);
    for (const Word* word : words) {
      entry.text += *word->text;
      entry.text += ' ';
    }
    if (!words.empty()) entry.text.pop_back();

    sums.assign(scoring.width(), 0);
    for (auto [edge, step] : entry.steps)
      for (size_t f = 0; f < sums.size(); ++f) sums[f] += edge->option->features[f];
    if (phrase_based) add_order_features(scoring, entry.steps, sums.data());
    for (size_t i = 0; i < scoring.lm_count() && !entry.steps.empty(); ++i)
      sums[scoring.columns.language_models[i]] = sentence_score(scoring.lm(i), i, words);
    entry.features.assign(sums.begin(), sums.end());
    if (scoring.network) entry.total = scoring.network->score(entry.features.data());
    else entry.total = std::inner_product(sums.begin(), sums.end(), scoring.weights.begin(), 0.0);
  }
  // Losses add up only under linear weights, where the order is right already and rounding must not decide ties anew.
  if (scoring.network) std::ranges::stable_sort(entries, std::greater(), &Entry::total);

  Nbest nbest;
  nbest.texts.reserve(entries.size());
  nbest.features.reserve(entries.size() * scoring.width());
  for (Entry& entry : entries) {
    for (auto [edge, step] : entry.steps) {
      step.entry = nbest.texts.size();
      nbest.steps.push_back(step);
    }
    nbest.texts.push_back(std::move(entry.text));
    nbest.features.insert(nbest.features.end(), entry.features.begin(), entry.features.end());
    nbest.totals.push_back(entry.total);
  }
  return nbest;
}
