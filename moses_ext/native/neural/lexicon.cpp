#include "neural/lexicon.h"

#include <cmath>

namespace {
constexpr float kUnalignedWeight = 0.1;
}  // namespace

Evidence PieceLexicon::evidence(Pieces source, int32_t target) const {
  Evidence evidence;
  float total = kUnalignedWeight;
  for (int32_t piece : source) {
    int64_t key = int64_t{piece} * size() + target;
    const int64_t* place = std::ranges::lower_bound(pairs, key);
    float joint = place != pairs.end() && *place == key ? counts[place - pairs.begin()] : 0;
    float association = joint / std::sqrt((source_counts[piece] + 1) * (target_counts[target] + 1));
    evidence.translation.push_back(joint / std::max(source_counts[piece], 1.f));
    total += evidence.aligned.emplace_back(association + is_copy(piece, target));
  }
  for (float& share : evidence.aligned) share /= total;
  return evidence;
}

std::vector<std::pair<float, int32_t>> PieceLexicon::translations(int32_t source) const {
  std::vector<std::pair<float, int32_t>> found;
  int64_t first = int64_t{source} * size(), end = first + size();
  for (const int64_t* place = std::ranges::lower_bound(pairs, first); place != pairs.end() && *place < end; ++place)
    found.emplace_back(counts[place - pairs.begin()] / std::max(source_counts[source], 1.f), *place - first);
  return found;
}
