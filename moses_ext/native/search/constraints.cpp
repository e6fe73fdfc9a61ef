#include "search/constraints.h"

namespace {

bool contains(std::span<const Word> target, const std::vector<std::string>& words) {
  auto same = [](const Word& word, const std::string& text) { return *word.text == text; };
  return !std::ranges::search(target, words, same).empty();
}

// Whether the phrase that ends at `end` crosses a wall while a word before that wall is still to come.
bool jumps_wall(const Coverage& walls, int first_gap, int start, int end) {
  if (first_gap >= start) return false;
  for (int wall = first_gap + 1; wall < end; ++wall)
    if (walls[wall]) return true;
  return false;
}

}  // namespace

Constraints::Constraints(std::vector<GivenTranslation> given, std::vector<int> columns, Rivals rivals,
                         const std::vector<int>& walls, const std::vector<std::pair<int, int>>& zones)
    : given(std::move(given)), columns(std::move(columns)), rivals_(rivals) {
  for (auto [start, end] : zones) zones_.push_back({start, end, {}});
  for (int wall : walls) {
    if (wall <= 0 || wall >= kMaxInputLength) continue;
    Zone* innermost = nullptr;
    for (Zone& zone : zones_) {
      if (wall <= zone.start || wall >= zone.end) continue;
      if (!innermost || innermost->start < zone.start || innermost->end > zone.end) innermost = &zone;
    }
    (innermost ? innermost->walls : walls_).set(wall);
  }
}

bool Constraints::fits(int length, int max_span, size_t width) const {
  auto is_inside = [&](const auto& span) { return 0 <= span.start && span.start < span.end && span.end <= length; };
  auto is_short = [&](const GivenTranslation& span) { return span.end - span.start <= max_span; };
  return std::ranges::all_of(given, is_inside) && std::ranges::all_of(given, is_short) &&
         std::ranges::all_of(zones_, is_inside) &&
         std::ranges::all_of(columns, [&](size_t column) { return column < width; });
}

bool Constraints::admits(const Option& pair, int start, int end) const {
  if (rivals_ == Rivals::kAll) return true;
  // As in Moses, the first translation that the pair touches decides.
  for (const GivenTranslation& span : given) {
    if (span.end <= start || end <= span.start) continue;
    return rivals_ == Rivals::kAgreeing && start <= span.start && span.end <= end && contains(pair.words, span.words);
  }
  return true;
}

bool Constraints::may_follow(const Coverage& covered, int first_gap, int start, int end, int distortion_limit) const {
  if (jumps_wall(walls_, first_gap, start, end)) return false;
  return std::ranges::all_of(zones_, [&](const Zone& zone) {
    // From the zone's end, the first gap would be out of reach.
    bool dead_end = start != first_gap && distortion_limit >= 0 && zone.end - first_gap > distortion_limit;
    return zone_allows(zone, covered, start, end, dead_end);
  });
}

bool Constraints::zone_allows(const Zone& zone, const Coverage& covered, int start, int end, bool dead_end) const {
  int open_words = 0, first_gap = zone.end;
  for (int word = zone.end - 1; word >= zone.start; --word) {
    if (covered[word]) continue;
    ++open_words;
    first_gap = word;
  }
  if (!open_words) return true;
  if (end <= zone.start || zone.end <= start) return open_words == zone.end - zone.start;
  if (dead_end) return false;
  if (start <= zone.start) return true;
  if (end > zone.end) return open_words <= zone.end - start;
  return !jumps_wall(zone.walls, first_gap, start, end);
}
