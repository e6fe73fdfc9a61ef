#include "alignment/pair_sampler.h"

#include <numeric>

namespace {

// These three are Östling and Tiedemann's.
constexpr float kWordPrior = 0.001, kJumpPrior = 0.5, kUnlinkedChance = 0.2;
// It decides only in a corpus of a few pairs, where nothing else can.
constexpr float kNextWordPrior = 10;
// How many occurrences the fertilities of all words are worth beside a word's own.
constexpr float kFertilityPrior = 16;
constexpr float kGainBeyondLastFertility = 0.01;
constexpr int kSettlingSweeps = 4;

}  // namespace

PairSampler::PairSampler(const LinkCounts& counts, Stage stage) : counts_(counts), stage_(stage) {
  float jumps = std::reduce(counts.jumps.begin(), counts.jumps.end(), kJumpPrior * counts.jumps.size());
  for (size_t jump = 0; jump < jump_chances_.size(); ++jump)
    jump_chances_[jump] = stage == Stage::kWords ? 1 : (counts.jumps[jump] + kJumpPrior) / jumps;
  if (stage != Stage::kWords) jump_chances_[kMostPositions + 1] += kNextWordPrior / jumps;
  std::ranges::reverse_copy(jump_chances_, back_jump_chances_.begin());

  float words = std::reduce(counts.all_fertilities.begin(), counts.all_fertilities.end(), float{kFertilities});
  for (int fertility = 0; fertility < kFertilities; ++fertility)
    fertility_prior_[fertility] = kFertilityPrior * (counts.all_fertilities[fertility] + 1) / words;
}

void PairSampler::load(Words given, Words choosing, Choices counted, Hash seed) {
  given_ = given;
  positions_ = given.size() + 1;
  random_ = seed;
  choices_.assign(counted.begin(), counted.end());
  summed_chances_.clear();
  links_at_.fill(0);
  for (int position : counted) ++links_at_[position];
  counted_links_at_ = links_at_;
  for (size_t position = 1; position < positions_; ++position) gains_[position] = fertility_gain(position);
  weigh_words(choosing, counted);
}

// p(choosing word | given word), with that word's own link left out of the counts.
void PairSampler::weigh_words(Words choosing, Choices counted) {
  float all_priors = kWordPrior * counts_.unlinked.size();
  ByPosition totals, pair_counts;
  for (size_t i = 0; i < given_.size(); ++i) totals[i] = counts_.links[given_[i]] + all_priors;
  sorted_.clear();
  for (uint32_t i = 0; i < given_.size(); ++i) sorted_.push_back({given_[i], i});
  std::ranges::sort(sorted_);

  word_weights_.resize(choosing.size() * positions_);
  for (size_t word = 0; word < choosing.size(); ++word) {
    float* weights = &word_weights_[word * positions_];
    counts_.pairs.look_up(sorted_, choosing[word], pair_counts.data());
    int32_t own = counted[word] ? given_[counted[word] - 1] : 0;
    for (size_t i = 0; i < given_.size(); ++i) {
      float is_own = given_[i] == own;
      weights[i + 1] = (pair_counts[i] - is_own + kWordPrior) / (totals[i] - is_own);
    }
    int32_t is_own = own == 0;
    weights[0] = (counts_.unlinked[choosing[word]] - is_own + kWordPrior) / (counts_.links[0] - is_own + all_priors);
  }
}

// How much likelier the word at `position` is to have one link more than it has.
float PairSampler::fertility_gain(int position) const {
  if (stage_ != Stage::kFertility) return 1;
  int links = links_at_[position], own = fertility_class(counted_links_at_[position]);
  if (links >= kFertilities - 1) return kGainBeyondLastFertility;
  auto weight = [&](int fertility) {
    return counts_.fertilities[given_[position - 1]][fertility] - (fertility == own) + fertility_prior_[fertility];
  };
  return weight(links + 1) / weight(links);
}

void PairSampler::link(size_t word, int position) {
  int old = choices_[word];
  choices_[word] = position;
  --links_at_[old];
  ++links_at_[position];
  for (int changed : {old, position})
    if (changed) gains_[changed] = fertility_gain(changed);
}

// `before` and `after` are the positions of the nearest linked words on either side.
void PairSampler::weigh_positions(size_t word, int before, int after) {
  const float* word_weights = &word_weights_[word * positions_];
  const float* from_before = &jump_chances_[kMostPositions - before];
  const float* to_after = &back_jump_chances_[kMostPositions - after];
  weights_[0] = kUnlinkedChance * word_weights[0] * from_before[after];
  for (size_t at = 1; at < positions_; ++at)
    weights_[at] = word_weights[at] * gains_[at] * from_before[at] * to_after[at];
}

float PairSampler::random_share() {
  random_ += kEmptyPhrase | 1;
  return (extend(random_, 0) >> 40) * 0x1p-24f;
}

void PairSampler::sweep() {
  std::array<int, kMostPositions> linked_after;
  for (int word = choices_.size() - 1, after = positions_; word >= 0; --word) {
    linked_after[word] = after;
    if (choices_[word]) after = choices_[word];
  }
  int before = 0;
  for (size_t word = 0; word < choices_.size(); ++word) {
    link(word, 0);
    weigh_positions(word, before, linked_after[word]);
    float total = std::reduce(weights_.begin(), weights_.begin() + positions_);
    if (!summed_chances_.empty())
      for (size_t at = 0; at < positions_; ++at) summed_chances_[word * positions_ + at] += weights_[at] / total;

    size_t drawn = 0;
    for (float rest = random_share() * total; drawn + 1 < positions_ && rest >= weights_[drawn]; ++drawn)
      rest -= weights_[drawn];
    link(word, drawn);
    if (drawn) before = drawn;
  }
}

void PairSampler::settle() {
  summed_chances_.assign(word_weights_.size(), 0);
  for (int done = 0; done < kSettlingSweeps; ++done) sweep();
  for (size_t word = 0; word < choices_.size(); ++word) {
    auto chances = std::span(summed_chances_).subspan(word * positions_, positions_);
    choices_[word] = std::ranges::max_element(chances) - chances.begin();
  }
}
