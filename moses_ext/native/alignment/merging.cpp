#include "alignment/merging.h"

#include <bitset>

namespace {

// The links so far, in a grid with a free border.
class Grid {
 public:
  Grid(size_t sources, size_t targets) : width_(targets + 2), cells_((sources + 2) * width_) {}

  void add(Link link) {
    cells_[cell(link)] = true;
    linked_sources_[link.source] = linked_targets_[link.target] = true;
  }
  bool has(Link link) const { return cells_[cell(link)]; }
  int free_words(Link link) const { return !linked_sources_[link.source] + !linked_targets_[link.target]; }
  bool has_neighbour(Link link) const {
    for (size_t middle : {cell(link) - width_, cell(link), cell(link) + width_})
      if (cells_[middle - 1] || cells_[middle] || cells_[middle + 1]) return true;
    return false;
  }

 private:
  size_t cell(Link link) const { return (link.source + 1) * width_ + link.target + 1; }

  size_t width_;
  std::vector<uint8_t> cells_;
  std::bitset<kMostPositions> linked_sources_, linked_targets_;
};

}  // namespace

void merge_choices(Choices of_source, Choices of_target, std::vector<Link>& links) {
  auto source_wants = [&](Link link) { return of_source[link.source] == link.target + 1; };
  auto target_wants = [&](Link link) { return of_target[link.target] == link.source + 1; };
  Grid grid(of_source.size(), of_target.size());
  std::vector<Link> wanted;
  for (uint8_t source = 0; source < of_source.size(); ++source) {
    for (uint8_t target = 0; target < of_target.size(); ++target) {
      Link link{source, target};
      if (source_wants(link) || target_wants(link)) wanted.push_back(link);
      if (source_wants(link) && target_wants(link)) grid.add(link);
    }
  }
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (Link link : wanted) {
      if (!grid.free_words(link) || !grid.has_neighbour(link)) continue;
      grid.add(link);
      has_grown = true;
    }
  }
  for (Link link : wanted)
    if (target_wants(link) && grid.free_words(link) == 2) grid.add(link);
  for (Link link : wanted)
    if (grid.free_words(link) == 2) grid.add(link);
  std::ranges::copy_if(wanted, std::back_inserter(links), [&](Link link) { return grid.has(link); });
}
