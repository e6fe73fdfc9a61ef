#include "neural/search.h"

#include <cmath>

namespace {

// The columns of the `count` largest values but the first.
std::vector<int32_t> largest(Values values, size_t count) {
  std::vector<int32_t> best;
  float floor = -1;
  for (size_t column = 1; column < values.size(); ++column) {
    if (values[column] <= floor) continue;
    auto place = std::ranges::upper_bound(best, values[column], std::greater(), [&](int32_t at) { return values[at]; });
    best.insert(place, column);
    if (best.size() > count) best.pop_back();
    if (best.size() == count) floor = values[best.back()];
  }
  return best;
}

}  // namespace

void NeuralSearch::compute_new_prefixes() {
  std::vector<const Prefix*> fresh = prefixes_.compute();
  if (!fresh.empty()) probabilities_[fresh[0]->predictions] = shortlist_.probabilities(*fresh[0]->predictions);
}

// Those that go on, with the `beam` best among them. `ended` gets the score of ending instead.
std::vector<NeuralSearch::Step> NeuralSearch::best_steps(Hypothesis from, const Guide& guide, float weight, size_t beam,
                                                         float& ended) const {
  Values probabilities = probabilities_.at(from.prefix->predictions)[from.prefix->row];
  auto score_of = [&](int32_t column) { return from.score + std::log(probabilities[column] + kLeastProbability); };
  ended = score_of(0);
  std::vector<Step> steps;
  if (weight) {
    for (auto [piece, bonus] : guide.bonuses(from.prefix->trace.history)) {
      int32_t column = shortlist_.column(piece);
      if (piece == kEdge) ended += weight * bonus;
      else if (column >= 0) steps.push_back({score_of(column) + weight * bonus, from.prefix, piece});
    }
  }
  for (int32_t column : largest(probabilities, beam)) {
    int32_t piece = shortlist_.pieces()[column];
    if (std::ranges::find(steps, piece, &Step::piece) == steps.end())
      steps.push_back({score_of(column), from.prefix, piece});
  }
  return steps;
}

// In source pieces. One that is covered already counts no more.
float NeuralSearch::newly_covered(const Step& step) {
  const std::vector<float>& covered = step.prefix->trace.coverage;
  const std::vector<float>& aligned = prefixes_.evidence(step.piece).aligned;
  float gain = 0;
  for (size_t at = 0; at < aligned.size(); ++at) gain += std::clamp(1 - covered[at], 0.f, aligned[at]);
  return gain;
}

// A hypothesis is finished if its end scores as well as the best step of any other.
void NeuralSearch::advance(Lane& lane, const Guide& guide, size_t beam, size_t length, bool must_end) {
  std::vector<Step> steps;
  std::vector<float> endings(lane.open.size()), going_on;
  for (size_t i = 0; i < lane.open.size(); ++i) {
    std::vector<Step> own = best_steps(lane.open[i], guide, lane.guide_weight, beam, endings[i]);
    for (Step& step : own) step.score += coverage_reward_ * newly_covered(step);
    going_on.push_back(std::ranges::max(own, {}, &Step::score).score);
    steps.insert(steps.end(), own.begin(), own.end());
  }
  auto [worst, best] = std::ranges::minmax(going_on);
  for (size_t i = 0; i < lane.open.size() && length > 0; ++i) {
    if (endings[i] < worst && !must_end) continue;
    lane.finished.push_back({lane.open[i].prefix, endings[i] / (length + 1)});
    lane.has_led |= endings[i] >= best;
  }
  auto kept = std::span(steps).first(std::min(beam, steps.size()));
  std::ranges::partial_sort(steps, steps.begin() + kept.size(), std::greater(), &Step::score);
  lane.open.clear();
  for (Step step : kept) lane.open.push_back({&prefixes_.extend(*step.prefix, step.piece), step.score});
}

FoundPath NeuralSearch::path_of(Hypothesis finished) const {
  std::vector<const Prefix*> prefixes;
  for (const Prefix* prefix = finished.prefix; prefix->parent; prefix = prefix->parent) prefixes.push_back(prefix);
  std::ranges::reverse(prefixes);
  FoundPath path{finished.score, {}, {}};
  for (const Prefix* prefix : prefixes) {
    path.pieces.push_back(prefix->piece());
    const std::vector<Predictions>& members = *prefix->parent->predictions;
    for (size_t at = 0; at < prefixes_.input().source.size(); ++at) {
      float attention = 0;
      for (const Predictions& member : members) attention += member.pointer[prefix->parent->row][at];
      path.links.push_back(attention / members.size() * prefix->trace.evidence->aligned[at]);
    }
  }
  return path;
}

std::vector<std::vector<FoundPath>> NeuralSearch::run(const Guide& guide, std::span<const float> weights, size_t beam) {
  size_t source_pieces = prefixes_.input().source.size() - 1;
  std::vector<Lane> lanes;
  for (float weight : weights) lanes.push_back({weight, {{&prefixes_.empty(), -coverage_reward_ * source_pieces}}});
  auto is_done = [&](const Lane& lane) { return lane.has_led && lane.finished.size() >= beam; };
  size_t limit = 3 * source_pieces + 10;
  for (size_t length = 0; length <= limit && !std::ranges::all_of(lanes, is_done); ++length) {
    compute_new_prefixes();
    for (Lane& lane : lanes) advance(lane, guide, beam, length, length == limit);
  }

  std::vector<std::vector<FoundPath>> found;
  for (Lane& lane : lanes) {
    std::ranges::stable_sort(lane.finished, std::greater(), &Hypothesis::score);
    lane.finished.resize(std::min(beam, lane.finished.size()));
    auto& paths = found.emplace_back();
    for (Hypothesis finished : lane.finished) paths.push_back(path_of(finished));
  }
  return found;
}
