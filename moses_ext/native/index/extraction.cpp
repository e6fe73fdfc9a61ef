// Phrase extraction (Koehn et al. 2003) and rule extraction (Chiang 2005), within Moses's default limits.
#include "index/corpus.h"

SentencePair::SentencePair(const Corpus& corpus, uint32_t number)
    : source(corpus.source.slice(corpus.source_starts[number], corpus.source_starts[number + 1] - 1)),
      target(corpus.target.slice(corpus.target_starts[number], corpus.target_starts[number + 1] - 1)),
      links(corpus.links.slice(corpus.link_starts[number], corpus.link_starts[number + 1])),
      corpus_(corpus),
      number_(number) {
  std::fill_n(source_reach_.begin(), source.size(), Reach{kMaxSentenceLength, 0});
  std::fill_n(target_reach_.begin(), target.size(), Reach{kMaxSentenceLength, 0});
  auto widen = [](Reach& reach, uint8_t other) {
    reach = {std::min(reach.first, other), std::max<uint8_t>(reach.end, other + 1)};
  };
  for (Link link : links) {
    widen(source_reach_[link.source], link.target);
    widen(target_reach_[link.target], link.source);
  }
}

bool SentencePair::smallest_box(int start, int end, Box& box) const {
  box = {static_cast<uint8_t>(start), static_cast<uint8_t>(end), kMaxSentenceLength, 0};
  for (int i = start; i < end; ++i) {
    box.target_start = std::min(box.target_start, source_reach_[i].first);
    box.target_end = std::max(box.target_end, source_reach_[i].end);
  }
  if (box.target_end == 0 || box.target_end - box.target_start > kMaxPhraseLength) return false;
  for (int i = box.target_start; i < box.target_end; ++i)
    if (target_reach_[i].first < start || target_reach_[i].end > end) return false;
  return true;
}

// Visits the span's smallest box, and its extensions over unaligned target words inside `limits`.
template <class Visit>
void SentencePair::each_box(int start, int end, Box limits, Visit visit) const {
  Box core;
  if (!smallest_box(start, end, core)) return;
  for (Box box = core; box.target_end - box.target_start <= kMaxPhraseLength; --box.target_start) {
    for (Box wide = box; wide.target_end - wide.target_start <= kMaxPhraseLength; ++wide.target_end) {
      visit(wide);
      if (wide.target_end == limits.target_end || target_reach_[wide.target_end].end) break;
    }
    if (box.target_start == limits.target_start || target_reach_[box.target_start - 1].end) break;
  }
}

void SentencePair::extract(int start, int end, std::vector<Occurrence>& out) const {
  each_box(start, end, {0, 0, 0, static_cast<uint8_t>(target.size())}, [&](Box box) {
    if (corpus_.hierarchical) extract_rules(box, out);
    else out.push_back({0, 0, number_, 1, box, {}});
  });
  if (corpus_.empty_targets && end == start + 1 && source_reach_[start].end == 0)
    out.push_back({0, 0, number_, 1, {static_cast<uint8_t>(start), static_cast<uint8_t>(end), 0, 0}, {}});
}

// The rules of one initial pair share its count of 1.
void SentencePair::extract_rules(Box box, std::vector<Occurrence>& out) const {
  struct Hole {
    Box box;
    unsigned words;  // one bit per source word of the initial pair
  };
  thread_local std::vector<Hole> holes;
  holes.clear();
  unsigned aligned = 0;
  for (int start = box.source_start; start < box.source_end; ++start) {
    if (source_reach_[start].end) aligned |= 1u << (start - box.source_start);
    for (int end = start + kMinGapWords; end <= box.source_end; ++end) {
      unsigned words = ((1u << (end - start)) - 1) << (start - box.source_start);
      each_box(start, end, box, [&](Box hole) { holes.push_back({hole, words}); });
    }
  }

  size_t first = out.size();
  if (box.source_length() <= kMaxRuleSymbols) out.push_back({0, 0, number_, 0, box, {}});
  for (auto left = holes.begin(); left != holes.end(); ++left) {
    if (!(aligned & ~left->words)) continue;
    int symbols = box.source_length() - left->box.source_length() + 1;
    if (symbols <= kMaxRuleSymbols) out.push_back({0, 0, number_, 0, box, {left->box, {}}});
    // Holes are in order of their start, so those to the right of `left` come last.
    for (auto right = holes.rbegin(); right->box.source_start > left->box.source_end; ++right) {
      bool apart = right->box.target_start >= left->box.target_end || right->box.target_end <= left->box.target_start;
      bool short_enough = symbols - right->box.source_length() + 1 <= kMaxRuleSymbols;
      bool keeps_aligned_word = aligned & ~(left->words | right->words);
      if (apart && short_enough && keeps_aligned_word) out.push_back({0, 0, number_, 0, box, {left->box, right->box}});
    }
  }
  for (size_t i = first; i < out.size(); ++i) out[i].count = 1.f / (out.size() - first);
}

Hash SentencePair::source_hash(const Occurrence& pair) const {
  Hash hash = kEmptyPhrase;
  each_source(pair, [&](int32_t word, int) {
    hash = extend(hash, is_gap(word) ? kGap : corpus_.source_vocabulary->hash(word));
  });
  return hash;
}

Hash SentencePair::target_hash(const Occurrence& pair, bool with_gap_order) const {
  Hash hash = kEmptyPhrase;
  each_target(pair, [&](int32_t word, int) {
    if (!is_gap(word)) hash = extend(hash, corpus_.target_vocabulary->hash(word));
    else if (with_gap_order) hash = extend(hash, kGap + gap_number(word));
    else hash = extend(hash, kGap);
  });
  return hash;
}

bool SentencePair::linked(int s, int t) const {
  if (s == -1 || t == -1) return s == t;
  bool past_source = s == static_cast<int>(source.size()), past_target = t == static_cast<int>(target.size());
  if (past_source || past_target) return past_source && past_target;
  if (t < source_reach_[s].first || t >= source_reach_[s].end) return false;
  return std::any_of(links.begin(), links.end(), [&](Link link) { return link.source == s && link.target == t; });
}
