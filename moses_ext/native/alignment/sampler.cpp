#include "alignment/sampler.h"

#include "common/threads.h"

namespace {

// The more pairs a batch has, the staler are the counts that they see.
constexpr size_t kFewestBatches = 256, kMostPairsInBatch = 4096;
constexpr size_t kPairsWorthAThread = 64;

int32_t word_at(Words given, int position) { return position ? given[position - 1] : 0; }

}  // namespace

LinkSampler::LinkSampler(NumberedText given, NumberedText choosing, uint64_t seed)
    : given_(std::move(given)),
      choosing_(std::move(choosing)),
      seed_(extend(kEmptyPhrase, seed)),
      counted_(choosing_.tokens.size()),
      drawn_(counted_.size()),
      counts_(given_.vocabulary_size, choosing_.vocabulary_size) {
  for (size_t row = 0; row < given_.sentences(); ++row) {
    size_t length = given_[row].size();
    for (int64_t at = choosing_.starts[row]; at + 1 < choosing_.starts[row + 1]; ++at) {
      counted_[at] = length ? 1 + scale_hash(extend(seed_, at), length) : 0;
      counts_.add_link(word_at(given_[row], counted_[at]), choosing_.tokens[at], 1);
    }
    counts_.add_shape(given_[row], choices_of(counted_, row), 1);
  }
}

void LinkSampler::load(PairSampler& sampler, size_t row) const {
  sampler.load(given_[row], choosing_[row], choices_of(counted_, row), ordered_key(seed_, row));
}

// Each later pair is one step further in being loaded. That saves a quarter of the time.
[[gnu::always_inline]] inline void LinkSampler::prefetch_after(size_t row, size_t stride) const {
  if (row + 4 * stride >= given_.sentences()) return;
  for (const NumberedText* text : {&given_, &choosing_}) {
    __builtin_prefetch(&text->starts[row + 4 * stride]);
    Words words = (*text)[row + 3 * stride];
    __builtin_prefetch(words.data());
    __builtin_prefetch(words.data() + words.size() / 2);
    __builtin_prefetch(words.data() + words.size());
  }
  __builtin_prefetch(&counted_[choosing_.starts[row + 3 * stride]]);
  __builtin_prefetch(&drawn_[choosing_.starts[row + 3 * stride]]);
  counts_.pairs.prefetch_places(given_[row + 2 * stride], choosing_[row + 2 * stride]);
  counts_.pairs.prefetch_counts(given_[row + stride], choosing_[row + stride]);
  for (int32_t word : given_[row + stride]) __builtin_prefetch(&counts_.fertilities[word]);
}

void LinkSampler::sample(Stage stage, size_t threads) {
  seed_ = extend(seed_, 1);
  size_t pairs = given_.sentences();
  size_t batches = std::max(std::min(pairs, kFewestBatches), pairs / kMostPairsInBatch);
  // Batches are interleaved, because neighbouring pairs share rare words.
  for (size_t batch = 0; batch < batches; ++batch) {
    size_t size = (pairs - batch + batches - 1) / batches;
    share_out(size, std::min(threads, size / kPairsWorthAThread + 1), [&](size_t first, size_t last) {
      PairSampler sampler(counts_, stage);
      for (size_t member = first; member < last; ++member) {
        size_t row = batch + member * batches;
        prefetch_after(row, batches);
        load(sampler, row);
        sampler.sweep();
        std::ranges::copy(sampler.choices(), drawn_.begin() + choosing_.starts[row]);
      }
    });
    for (size_t row = batch; row < pairs; row += batches) count_drawn(row);
  }
  counts_.pairs.shrink();
}

void LinkSampler::count_drawn(size_t row) {
  Words given = given_[row], choosing = choosing_[row];
  Choices old = choices_of(counted_, row), drawn = choices_of(drawn_, row);
  for (size_t word = 0; word < choosing.size(); ++word) {
    if (old[word] == drawn[word]) continue;
    counts_.add_link(word_at(given, old[word]), choosing[word], -1);
    counts_.add_link(word_at(given, drawn[word]), choosing[word], 1);
  }
  counts_.add_shape(given, old, -1);
  counts_.add_shape(given, drawn, 1);
  std::ranges::copy(drawn, counted_.begin() + choosing_.starts[row]);
}

std::vector<uint8_t> LinkSampler::likeliest_choices(size_t threads) const {
  std::vector<uint8_t> likeliest(counted_.size());
  share_out(given_.sentences(), threads, [&](size_t first, size_t last) {
    PairSampler sampler(counts_, Stage::kFertility);
    for (size_t row = first; row < last; ++row) {
      prefetch_after(row, 1);
      load(sampler, row);
      sampler.settle();
      std::ranges::copy(sampler.choices(), likeliest.begin() + choosing_.starts[row]);
    }
  });
  return likeliest;
}
