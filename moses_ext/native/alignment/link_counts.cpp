#include "alignment/link_counts.h"

void LinkCounts::add_shape(Words given, Choices choices, int32_t change) {
  std::array<uint8_t, kMostPositions> links_at{};
  int last = 0;
  for (int position : choices) {
    if (!position) continue;
    ++links_at[position];
    jumps[kMostPositions + position - last] += change;
    last = position;
  }
  jumps[kMostPositions + given.size() + 1 - last] += change;
  for (size_t i = 0; i < given.size(); ++i) {
    int fertility = fertility_class(links_at[i + 1]);
    fertilities[given[i]][fertility] += change;
    all_fertilities[fertility] += change;
  }
}
