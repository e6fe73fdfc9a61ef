// Draws new links for one sentence pair, under counts that stand still meanwhile.
#pragma once

#include "alignment/link_counts.h"
#include "common/hashing.h"

// Each stage adds a factor to a link's probability.
enum class Stage { kWords, kJumps, kFertility };

class PairSampler {
 public:
  PairSampler(const LinkCounts& counts, Stage stage);

  // `counted` are the choices that the counts have for this pair.
  void load(Words given, Words choosing, Choices counted, Hash seed);
  // Draws each word's link once more.
  void sweep();
  // Sweeps several times, and gives each word the position that was likeliest on average.
  void settle();
  Choices choices() const { return choices_; }

 private:
  using ByPosition = std::array<float, kMostPositions>;

  void weigh_words(Words choosing, Choices counted);
  float fertility_gain(int position) const;
  void link(size_t word, int position);
  void weigh_positions(size_t word, int before, int after);
  float random_share();

  const LinkCounts& counts_;
  Stage stage_;
  std::array<float, 2 * kMostPositions + 1> jump_chances_, back_jump_chances_;
  std::array<float, kFertilities> fertility_prior_;

  Words given_;
  std::vector<PlacedWord> sorted_;
  size_t positions_ = 0;  // with that for no link
  Hash random_ = 0;
  std::vector<uint8_t> choices_;
  std::vector<float> word_weights_, summed_chances_;  // [choosing word, position]
  std::array<uint8_t, kMostPositions> links_at_, counted_links_at_;
  ByPosition gains_, weights_;
};
