#include "examples/excerpts.h"

#include <algorithm>

namespace {

constexpr int kReach = 3;        // how far a shared stretch is followed to either side
constexpr int kWholeFrom = 500;  // the similarity from which all of a translation is of use
constexpr int32_t kPastTheEdge = -1;

struct Match {
  int length = 0;
  int position = -1;
};

struct Origin {
  Match match;
  bool is_lacking = false;
};

int32_t piece_at(Pieces sentence, int position) {
  int size = sentence.size();
  if (position < -1 || position > size) return kPastTheEdge;
  return position == -1 || position == size ? kEdge : sentence[position];
}

// The place in `input` with the longest stretch in common around `position` of `source`. The end is a position too.
Match best_match(Pieces input, Pieces source, int position) {
  Match best;
  for (int place = 0; place <= static_cast<int>(input.size()); ++place) {
    auto agree = [&](int step) {
      int32_t piece = piece_at(input, place + step);
      return piece != kPastTheEdge && piece == piece_at(source, position + step);
    };
    if (!agree(0)) continue;
    int left = 0, right = 0;
    while (left < kReach && agree(-left - 1)) ++left;
    while (right < kReach && agree(right + 1)) ++right;
    if (left + 1 + right > best.length) best = {left + 1 + right, place};
  }
  return best;
}

// For each piece of the translation, and for its end.
std::vector<Origin> origins(Pieces input, Pieces source, size_t target_size, std::span<const PieceLink> links) {
  std::vector<Origin> result(target_size + 1);
  for (PieceLink link : links) {
    Match match = best_match(input, source, link.source);
    Origin& origin = result[link.target];
    if (!match.length) origin.is_lacking = true;
    if (match.length > origin.match.length) origin.match = match;
  }
  result.back().match = best_match(input, source, source.size());
  return result;
}

}  // namespace

std::vector<ExamplePiece> ExampleCorpus::excerpts(Pieces input, std::span<const Neighbour> neighbours, bool backwards,
                                                  size_t most) const {
  std::vector<ExamplePiece> result;
  int32_t rank = 0;
  for (auto [row, similarity] : neighbours) {
    ++rank;
    std::vector<int32_t> target(targets[row].begin(), targets[row].end());
    int end = target.size();
    auto found = origins(input, sources.text()[row], end, links.slice(link_starts[row], link_starts[row + 1]));
    if (backwards) {
      std::ranges::reverse(target);
      std::reverse(found.begin(), found.end() - 1);
    }
    target.push_back(kEdge);
    // Every sentence has an end, so that alone is no match.
    auto is_shared = [&](int at) { return at >= 0 && at <= end && found[at].match.length > (at == end ? 1 : 0); };
    std::array<int32_t, 3> before{kEdge, kEdge, kEdge};
    for (int at = 0; at <= end; ++at) {
      if (result.size() == most) return result;
      if (similarity > kWholeFrom || is_shared(at - 1) || is_shared(at) || is_shared(at + 1)) {
        auto [match, is_lacking] = found[at];
        result.push_back({target[at], match.position, 2 * match.length + is_lacking, similarity, rank, before});
      }
      before = {target[at], before[0], before[1]};
    }
  }
  return result;
}
