#include "index/pair_scorer.h"

#include <bit>

namespace {

constexpr double kReorderingSmoothing = 0.5;
constexpr double kTiedCounts = 1e-6;

// For each symbol of one side, a bit for each symbol of the other side that it is linked to.
using LinkSets = std::array<uint16_t, kMaxPhraseLength>;

struct InnerAlignment {
  LinkSets by_target{}, by_source{};
  double count = 0;
};

InnerAlignment inner_alignment(const SentencePair& sentence, const Occurrence& pair) {
  InnerAlignment inner;
  auto link = [&](int s, int t) {
    inner.by_target[t] |= 1 << s;
    inner.by_source[s] |= 1 << t;
  };
  std::array<int, kMaxPhraseLength> source_symbol, target_symbol{};
  source_symbol.fill(-1);
  int symbol_of_gap[kMaxGaps] = {}, s = 0, t = 0;
  sentence.each_source(pair, [&](int32_t word, int position) {
    if (is_gap(word)) symbol_of_gap[gap_number(word)] = s;
    else source_symbol[position - pair.box.source_start] = s;
    ++s;
  });
  sentence.each_target(pair, [&](int32_t word, int position) {
    if (is_gap(word)) link(symbol_of_gap[gap_number(word)], t);
    target_symbol[position - pair.box.target_start] = t++;
  });
  for (auto [source, target] : sentence.links) {
    if (source < pair.box.source_start || source >= pair.box.source_end) continue;
    int symbol = source_symbol[source - pair.box.source_start];  // -1 inside a gap
    if (symbol >= 0) link(symbol, target_symbol[target - pair.box.target_start]);
  }
  return inner;
}

// Compares as Moses does: as lists of sorted lists of positions.
bool comes_before(const LinkSets& a, const LinkSets& b) {
  for (size_t i = 0; i < a.size(); ++i) {
    for (unsigned x = a[i], y = b[i]; x != y; x &= x - 1, y &= y - 1) {
      if (!x || !y) return !x;
      if (std::countr_zero(x) != std::countr_zero(y)) return std::countr_zero(x) < std::countr_zero(y);
    }
  }
  return false;
}

const InnerAlignment& most_frequent(const std::vector<InnerAlignment>& seen, LinkSets InnerAlignment::* side) {
  return *std::max_element(seen.begin(), seen.end(), [&](const InnerAlignment& a, const InnerAlignment& b) {
    return std::abs(a.count - b.count) > kTiedCounts ? a.count < b.count : comes_before(a.*side, b.*side);
  });
}

// `probability(word, given)` is averaged over each word's links; `given` is 0 for an unaligned word.
template <class Probability>
double lexical_weight(std::span<const int32_t> words, std::span<const int32_t> given, const LinkSets& links,
                      Probability probability) {
  double weight = 1;
  for (size_t i = 0; i < words.size(); ++i) {
    if (is_gap(words[i])) continue;
    double sum = links[i] ? 0 : probability(words[i], 0);
    for (unsigned rest = links[i]; rest; rest &= rest - 1) sum += probability(words[i], given[std::countr_zero(rest)]);
    weight *= sum / std::max(1, std::popcount(links[i]));
  }
  return weight;
}

// By which of two corners of the pair has a link.
Orientation orientation(bool monotone, bool swap) {
  if (monotone == swap) return kDiscontinuous;
  return monotone ? kMonotone : kSwap;
}

void count_orientations(const SentencePair& sentence, Box box, double* counts) {
  int before = box.source_start - 1, after = box.source_end;
  int previous = box.target_start - 1, next = box.target_end;
  ++counts[orientation(sentence.linked(before, previous), sentence.linked(after, previous))];
  ++counts[kForward + orientation(sentence.linked(after, next), sentence.linked(before, next))];
}

void count_alignment(const InnerAlignment& inner, float count, std::vector<InnerAlignment>& seen) {
  auto same = std::ranges::find(seen, inner.by_target, &InnerAlignment::by_target);
  if (same == seen.end()) same = seen.insert(seen.end(), inner);
  same->count += count;
}

}  // namespace

void PairScorer::sort(std::vector<Occurrence>& occurrences) {
  // A full order, so that sums come out the same however the corpus was split.
  std::sort(occurrences.begin(), occurrences.end(), [](const Occurrence& a, const Occurrence& b) {
    if (a.source != b.source) return a.source < b.source;
    return std::tie(a.target, a.sentence, a.count) < std::tie(b.target, b.sentence, b.count);
  });
}

void PairScorer::add_source(std::span<const Occurrence> occurrences, size_t limit, PairTable& table,
                            std::vector<uint8_t>* classes) const {
  std::vector<std::pair<double, std::span<const Occurrence>>> pairs;
  each_run(occurrences, &Occurrence::target, [&](auto run) { pairs.emplace_back(total_count(run), run); });
  std::stable_sort(pairs.begin(), pairs.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
  if (limit && pairs.size() > limit) pairs.resize(limit);

  SentencePair(*corpus, occurrences[0].sentence).each_source(occurrences[0], [&](int32_t word, int) {
    table.source_words.push_back(word);
  });
  double source_count = total_count(occurrences);
  for (auto [count, run] : pairs) {
    add_pair(run, source_count, table);
    if (classes) classes->push_back(std::min<size_t>(count_class(count), 255));
  }
  table.end_source(occurrences[0].source);
}

void PairScorer::add_pair(std::span<const Occurrence> occurrences, double source_count, PairTable& table) const {
  thread_local std::vector<InnerAlignment> alignments;
  alignments.clear();
  double orientations[kReorderingScores] = {}, count = total_count(occurrences), target_count = count;
  for (size_t i = 0; i < occurrences.size();) {
    SentencePair sentence(*corpus, occurrences[i].sentence);
    if (i == 0) {
      sentence.each_target(occurrences[0], [&](int32_t word, int) { table.target_words.push_back(word); });
      int64_t counted = find_hash(target_hashes, sentence.target_hash(occurrences[0], false));
      if (counted >= 0) target_count = target_counts[counted];
    }
    table.occurrence_sentences.push_back(occurrences[i].sentence);
    float sentence_count = 0;
    for (uint32_t number = occurrences[i].sentence; i < occurrences.size() && occurrences[i].sentence == number; ++i) {
      const Occurrence& pair = occurrences[i];
      sentence_count += pair.count;
      count_alignment(inner_alignment(sentence, pair), pair.count, alignments);
      if (!corpus->hierarchical) count_orientations(sentence, pair.box, orientations);
    }
    table.occurrence_counts.push_back(sentence_count);
  }

  // Neither side has been closed yet, so each runs from the last start to the end.
  auto source = table.source_words.slice(table.source_starts.end()[-1], table.source_words.size());
  auto target = table.target_words.slice(table.target_starts.end()[-1], table.target_words.size());
  const LinkSets& direct = most_frequent(alignments, &InnerAlignment::by_target).by_target;
  const LinkSets& inverse = most_frequent(alignments, &InnerAlignment::by_source).by_source;
  double discounted = count * (count_class(count) < discounts.size() ? discounts[count_class(count)] : 1);
  table.scores.push_back(table_score(discounted / target_count));
  table.scores.push_back(table_score(lexical_weight(
      source, target, inverse, [&](int32_t f, int32_t e) { return lexicon.source_given_target[lexicon.find(f, e)]; })));
  table.scores.push_back(table_score(discounted / source_count));
  table.scores.push_back(table_score(lexical_weight(
      target, source, direct, [&](int32_t e, int32_t f) { return lexicon.target_given_source[lexicon.find(f, e)]; })));
  if (!corpus->hierarchical)
    for (double seen : orientations)
      table.reordering.push_back(table_score((seen + kReorderingSmoothing) / (count + 3 * kReorderingSmoothing)));
  for (uint8_t t = 0; t < target.size(); ++t)
    for (unsigned rest = direct[t]; rest; rest &= rest - 1)
      table.links.push_back({static_cast<uint8_t>(std::countr_zero(rest)), t});
  table.end_pair();
}
