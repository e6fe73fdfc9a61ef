// Fills one stack or chart cell from cubes of candidates, by cube pruning (Huang and Chiang 2007) or exhaustively.
#pragma once

#include <limits>
#include <utility>

#include "search/forest.h"
#include "search/rank_key.h"

using Corner = std::array<uint32_t, 3>;

template <class State>
struct Hypothesis {
  float score;     // under the linear weights
  float rank;      // what the search compares: with the future's estimate, or the network's score
  Hash signature;  // equal for hypotheses that any continuation treats alike
  Edge edge;
  uint32_t features;  // offset of the feature totals, which only a network needs
  uint32_t node;      // in the forest; while a stack is being filled, the next hypothesis of the same signature
  State state;
};

constexpr float kAlwaysOpen = std::numeric_limits<float>::infinity();

// `Cubes` offers size(), extent(cube), build(cube, corner, hypothesis, features), and promise(cube): a hopeful guess
// at the rank of its first corner, until which the cube stays closed. A hypothesis waits for its turn as if its rank
// were lower by delay(cube, corner). With kOneWayToACorner, the first axis is only followed along the cube's edge.
template <class State>
class Beam {
 public:
  using Item = Hypothesis<State>;
  Beam(const Scoring& scoring, const SearchSettings& settings, Forest& forest)
      : settings_(settings), forest_(forest), width_(scoring.network ? scoring.width() : 0) {
    // On a short sentence, growing these step by step is a noticeable cost.
    size_t expected = 2 * std::min(settings.pop_limit, kMostReservedPops);
    pool_.reserve(expected);
    places_.reserve(expected);
    queue_.reserve(expected);
  }

  const float* features(const Item& item) const { return kept_features_.data() + item.features; }
  uint32_t store_features(const float* values) {
    kept_features_.insert(kept_features_.end(), values, values + width_);
    return kept_features_.size() - width_;
  }

  // The survivors, best first, each now a node of the forest.
  template <class Cubes>
  std::vector<Item> fill(Cubes& cubes) {
    pool_.clear();
    heads_.clear();
    classes_.clear();
    floor_ = best_ = -std::numeric_limits<float>::infinity();
    if (settings_.pop_limit) prune_cubes(cubes);
    else try_all(cubes);
    return survivors();
  }

  // Joins finished hypotheses under one node.
  void end_search(const std::vector<Item>& finished) {
    for (const Item& item : finished)
      forest_.edges.push_back({nullptr, {item.node, kNoNode}, 0, 0, finished[0].rank - item.rank});
    forest_.end_node();
  }

 private:
  // The queue holds items of the pool; or, with this bit, cubes that have not been opened.
  static constexpr uint32_t kUnbuilt = 1u << 31;
  static constexpr size_t kMostReservedPops = 1000;

  template <class Cubes>
  uint32_t build(Cubes& cubes, uint32_t cube, Corner corner) {
    Item& item = pool_.emplace_back();
    item.features = (pool_.size() - 1) * width_;
    if (pool_features_.size() < item.features + width_) pool_features_.resize(2 * (item.features + width_));
    cubes.build(cube, corner, item, pool_features_.data() + item.features);
    return pool_.size() - 1;
  }

  template <class Cubes>
  void prune_cubes(Cubes& cubes) {
    queue_.clear();
    places_.clear();
    visited_.clear();
    auto push = [&](uint32_t cube, Corner corner) {
      uint32_t item = build(cubes, cube, corner);
      places_.emplace_back(cube, corner);
      queue_.push_back(rank_key(pool_[item].rank - cubes.delay(cube, corner), item));
      std::push_heap(queue_.begin(), queue_.end());
    };
    for (uint32_t cube = 0; cube < cubes.size(); ++cube)
      queue_.push_back(rank_key(cubes.promise(cube), cube | kUnbuilt));
    std::make_heap(queue_.begin(), queue_.end());

    for (size_t pops = 0; pops < settings_.pop_limit && !queue_.empty();) {
      uint64_t key = pop_largest(queue_);
      uint32_t item = number_in(key);
      if (item & kUnbuilt) {
        if (rank_in(key) >= floor_) push(item ^ kUnbuilt, {});
        continue;
      }
      if (pool_[item].rank < floor_) continue;
      keep(item);
      if (++pops == settings_.pop_limit) break;
      auto [cube, corner] = places_[item];
      Corner extent = cubes.extent(cube);
#pragma GCC unroll 3  // which keeps the corners in registers
      for (int axis = 0; axis < 3; ++axis) {
        Corner next = corner;
        if (++next[axis] == extent[axis]) continue;
        bool on_axis = next[0] + next[1] + next[2] == next[axis];  // then there is no other way here
        if (on_axis || (Cubes::kOneWayToACorner ? axis > 0 : is_first_visit(cube, next))) push(cube, next);
      }
    }
  }

  bool is_first_visit(uint32_t cube, Corner corner) {
    Hash key = ordered_key(uint64_t{cube} << 32 | corner[0], uint64_t{corner[1]} << 32 | corner[2]);
    return visited_.insert(key).second;
  }

  template <class Cubes>
  void try_all(Cubes& cubes) {
    size_t next_cut = 2 * settings_.stack_size;
    for (uint32_t cube = 0; cube < cubes.size(); ++cube) {
      Corner extent = cubes.extent(cube), corner;
      for (corner[2] = 0; corner[2] < extent[2]; ++corner[2])
        for (corner[1] = 0; corner[1] < extent[1]; ++corner[1])
          for (corner[0] = 0; corner[0] < extent[0]; ++corner[0]) {
            uint32_t item = build(cubes, cube, corner);
            if (pool_[item].rank >= floor_) keep(item);
            else pool_.pop_back();
          }
      if (settings_.stack_size && heads_.size() >= next_cut) {
        floor_ = std::max(floor_, pool_[best_heads().back()].rank);
        next_cut = heads_.size() + settings_.stack_size;
      }
    }
  }

  // Hypotheses of one signature form a chain, whose head is the best of them.
  void keep(uint32_t number) {
    Item& item = pool_[number];
    best_ = std::max(best_, item.rank);
    floor_ = std::max(floor_, best_ + settings_.beam);
    auto [slot, is_new] = classes_.insert(item.signature, heads_.size());
    if (is_new) {
      item.node = kNoNode;
      heads_.push_back(number);
    } else if (Item& head = pool_[heads_[slot]]; item.rank > head.rank) {
      item.node = std::exchange(heads_[slot], number);
    } else {
      item.node = std::exchange(head.node, number);
    }
  }

  // Those within the beam and the stack size, best first.
  const std::vector<uint32_t>& best_heads() {
    ranked_.clear();
    for (uint32_t head : heads_)
      if (pool_[head].rank >= floor_) ranked_.push_back(rank_key(-pool_[head].rank, head));
    if (settings_.stack_size && ranked_.size() > settings_.stack_size) {
      std::nth_element(ranked_.begin(), ranked_.begin() + settings_.stack_size, ranked_.end());
      ranked_.resize(settings_.stack_size);
    }
    std::sort(ranked_.begin(), ranked_.end());
    best_heads_.clear();
    for (uint64_t key : ranked_) best_heads_.push_back(number_in(key));
    return best_heads_;
  }

  std::vector<Item> survivors() {
    std::vector<Item> kept;
    kept.reserve(heads_.size());
    for (uint32_t head : best_heads()) {
      Item& best = kept.emplace_back(pool_[head]);
      for (uint32_t item = head; item != kNoNode; item = pool_[item].node) {
        forest_.edges.push_back(pool_[item].edge);
        forest_.edges.back().loss = best.rank - pool_[item].rank;
        if (settings_.nbest == 1) break;  // recombined hypotheses serve only longer lists
      }
      best.node = forest_.end_node();
      best.features = store_features(pool_features_.data() + best.features);
    }
    return kept;
  }

  const SearchSettings& settings_;
  Forest& forest_;
  size_t width_;
  float best_ = 0, floor_ = 0;  // the best rank so far, and the lowest that is still kept
  std::vector<Item> pool_;
  std::vector<std::pair<uint32_t, Corner>> places_;
  std::vector<float> pool_features_, kept_features_;
  std::vector<uint64_t> queue_, ranked_;
  std::vector<uint32_t> heads_, best_heads_;
  HashMap<uint32_t> classes_;
  HashMap<bool> visited_;
};
