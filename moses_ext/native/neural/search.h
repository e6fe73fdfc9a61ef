// Beam search for one sentence, by one network or several together.
//
// There is a lane for every weight of the guide. A lane is a beam search of its own, but all lanes and all later
// searches share the prefixes that they have in common.
//
// Left alone, a network skips what it finds hard. So a hypothesis starts with a debt for every source piece, and pays
// it off as the lexicon aligns its own pieces to them.
#pragma once

#include "neural/guide.h"
#include "neural/shortlist.h"

struct FoundPath {
  float score;  // per piece, with the guide's bonus and the debt that is left
  std::vector<int32_t> pieces;
  std::vector<float> links;  // [pieces, source]: how strongly attention and lexicon together tie the two
};

class NeuralSearch {
 public:
  // `coverage_reward` is the debt for one source piece. See `Shortlist` for the other arguments.
  NeuralSearch(Input input, Pieces offered, size_t common, float coverage_reward)
      : prefixes_(std::move(input)),
        shortlist_(prefixes_.input(), offered, common),
        coverage_reward_(coverage_reward) {}

  // For each of `weights`, up to `beam` paths, best first.
  std::vector<std::vector<FoundPath>> run(const Guide& guide, std::span<const float> weights, size_t beam);

 private:
  struct Hypothesis {
    Prefix* prefix;
    float score;
  };
  struct Step {
    float score;
    Prefix* prefix;
    int32_t piece;
  };
  struct Lane {
    float guide_weight;
    std::vector<Hypothesis> open, finished = {};
    bool has_led = false;  // ending was once the best step; before that, the finished paths may all be too short
  };

  void compute_new_prefixes();
  std::vector<Step> best_steps(Hypothesis from, const Guide& guide, float weight, size_t beam, float& ended) const;
  float newly_covered(const Step& step);
  void advance(Lane& lane, const Guide& guide, size_t beam, size_t length, bool must_end);
  FoundPath path_of(Hypothesis finished) const;

  Prefixes prefixes_;
  Shortlist shortlist_;
  float coverage_reward_;
  std::unordered_map<const std::vector<Predictions>*, Rows> probabilities_;
};
