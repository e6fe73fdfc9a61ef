#include "tables/candidates.h"

#include <stdexcept>

namespace {

int64_t wrapping_sum(std::span<const int32_t> symbols, std::span<const int64_t> weights) {
  uint64_t sum = 0;
  for (int32_t symbol : symbols)
    if (!is_gap(symbol)) sum += weights[symbol];
  return sum;
}

// Those of `count` adjacent pairs.
void append_occurrences(const PairTable& table, size_t first_pair, size_t count, Occurrences& all) {
  int64_t first = table.occurrence_starts[first_pair], last = table.occurrence_starts[first_pair + count];
  int64_t shift = all.sentences.size() - first;
  for (size_t i = 1; i <= count; ++i) all.pair_starts.push_back(table.occurrence_starts[first_pair + i] + shift);
  all.sentences.insert(all.sentences.end(), table.occurrence_sentences.data() + first,
                       table.occurrence_sentences.data() + last);
  all.counts.insert(all.counts.end(), table.occurrence_counts.data() + first, table.occurrence_counts.data() + last);
}

// `places` is room for a number for each of `kept`.
void append_sample(const PairTable& table, size_t pair, size_t most, std::span<const uint32_t> kept,
                   std::vector<uint32_t>& places, Occurrences& sample) {
  size_t first = table.occurrence_starts[pair];
  auto sentences = table.occurrence_sentences.slice(first, table.occurrence_starts[pair + 1]);
  auto take = [&](size_t i, float times) {
    sample.sentences.push_back(sentences[i]);
    sample.counts.push_back(times * table.occurrence_counts[first + i]);
  };
  if (sentences.size() <= most) {
    for (size_t i = 0; i < sentences.size(); ++i) take(i, 1);
    return;
  }
  for (size_t step = 0; step < most; ++step) {
    __builtin_prefetch(&sentences[step * sentences.size() / most]);
    __builtin_prefetch(&table.occurrence_counts[first + step * sentences.size() / most]);
  }
  lower_bounds<uint32_t>(sentences, kept, places);
  size_t found = 0;
  for (size_t i = 0; i < kept.size(); ++i)
    if (places[i] < sentences.size() && sentences[places[i]] == kept[i]) places[found++] = places[i];
  std::span<const uint32_t> taken(places.data(), found);
  for (uint32_t i : taken) take(i, 1);
  for (size_t step = 0; step < most; ++step) {
    size_t i = step * sentences.size() / most;
    if (std::ranges::find(taken, i) == taken.end()) take(i, static_cast<float>(sentences.size()) / most);
  }
}

// The sentences from `first` on are those of `group`.
void renumber_sentences(const Group& group, size_t first, Occurrences& all) {
  if (!group.first_sentence) return;
  for (uint32_t& sentence : std::span(all.sentences).subspan(first)) sentence += group.first_sentence;
}

}  // namespace

Hash side_hash(const std::vector<std::string>& symbols, bool is_target) {
  Hash hash = kEmptyPhrase;
  for (const std::string& symbol : symbols) {
    if (symbol == "[X1]") hash = extend(hash, kGap);
    else if (symbol == "[X2]") hash = extend(hash, is_target ? kGap + 1 : kGap);
    else hash = extend(hash, hash_word(symbol));
  }
  return hash;
}

Candidates Candidates::whole(std::shared_ptr<const PairTable> table, std::shared_ptr<Vocabulary> source_words,
                             size_t first_source, size_t last_source) {
  Candidates all(Sentence(std::move(source_words)), table->width);
  for (size_t s = first_source; s < std::min(last_source, table->source_hashes.size()); ++s) {
    auto words = table->source_words.slice(table->source_starts[s], table->source_starts[s + 1]);
    all.add(table, s, {words.begin(), words.end()});
  }
  return all;
}

void Candidates::add(std::shared_ptr<const PairTable> table, size_t source, std::vector<int32_t> pattern) {
  size_t first = table->pair_starts[source], count = table->pair_starts[source + 1] - first;
  Hash hash = table->source_hashes[source];
  groups.push_back({std::move(table), first, count, size(), std::move(pattern), hash});
}

const Group& Candidates::group_of(size_t row) const {
  if (row >= size()) throw std::out_of_range("no such pair");
  return *std::partition_point(groups.begin(), groups.end(), [&](const Group& g) { return g.row + g.count <= row; });
}

void Candidates::append_scores(const Group& group, size_t i, std::vector<float>& out) const {
  for (auto part : {group.table->scores_of(group.pair(i)).first(table_width), extra_of(group.row + i)})
    out.insert(out.end(), part.begin(), part.end());
}

Candidates Candidates::with_columns(Column<float> values, size_t columns, bool keep_table_scores) const {
  if (values.size() != size() * columns) throw std::invalid_argument("expected one row of scores for each pair");
  Candidates result(sentence, keep_table_scores ? table_width : 0);
  result.groups = groups;
  result.extra = std::move(values);
  result.extra_width = columns;
  return result;
}

Candidates Candidates::select(std::span<const int64_t> rows) const {
  Candidates result(sentence, table_width);
  result.extra_width = extra_width;
  std::vector<float> values;
  values.reserve(rows.size() * extra_width);
  const Group* group = nullptr;
  for (size_t row : rows) {
    if (!group || row < group->row || row >= group->row + group->count) {
      group = &group_of(row);
      result.groups.push_back({group->table, group->first, 0, result.size(), group->pattern, group->source});
      result.groups.back().first_sentence = group->first_sentence;
    }
    Group& kept = result.groups.back();
    kept.selected.push_back(group->pair(row - group->row) - group->first);
    ++kept.count;
    for (float value : extra_of(row)) values.push_back(value);
  }
  result.extra = std::move(values);
  return result;
}

Candidates Candidates::followed_by(const Candidates& other, uint32_t first_sentence) const {
  if (extra_width || other.extra_width || other.sentence.words != sentence.words)
    throw std::invalid_argument("expected the plain pairs of one sentence");
  Candidates result(sentence, table_width);
  result.groups = groups;
  for (Group group : other.groups) {
    group.row = result.size();
    group.first_sentence = first_sentence;
    result.groups.push_back(std::move(group));
  }
  return result;
}

std::vector<int64_t> Candidates::source_sums(std::span<const int64_t> weights) const {
  bool is_whole_table = sentence.words.empty() && !groups.empty();
  if (weights.size() != (is_whole_table ? sentence.vocabulary->size() : sentence.words.size()))
    throw std::invalid_argument("expected one weight for each token");
  std::vector<int64_t> by_word(is_whole_table ? 0 : sentence.vocabulary->size());
  for (size_t position = 0; position < sentence.words.size(); ++position)
    by_word[sentence.words[position]] = weights[position];
  std::span<const int64_t> word_weights = is_whole_table ? weights : by_word;
  std::vector<int64_t> sums;
  sums.reserve(size());
  for (const Group& group : groups) sums.insert(sums.end(), group.count, wrapping_sum(group.pattern, word_weights));
  return sums;
}

std::vector<int64_t> Candidates::target_sums(std::span<const int64_t> weights) const {
  std::vector<int64_t> sums;
  sums.reserve(size());
  for (const Group& group : groups) {
    if (group.first_sentence) {
      sums.insert(sums.end(), group.count, 0);
      continue;
    }
    if (weights.size() != group.table->vocabulary->size())
      throw std::invalid_argument("expected one weight for each word of the target vocabulary");
    for (size_t i = 0; i < group.count; ++i) sums.push_back(wrapping_sum(group.table->target(group.pair(i)), weights));
  }
  return sums;
}

std::vector<int64_t> Candidates::target_lengths() const {
  std::vector<int64_t> lengths;
  lengths.reserve(size());
  for (const Group& group : groups)
    for (size_t i = 0; i < group.count; ++i) {
      auto target = group.table->target(group.pair(i));
      lengths.push_back(target.size() - std::ranges::count_if(target, is_gap));
    }
  return lengths;
}

int64_t Candidates::find(const std::vector<std::string>& source, const std::vector<std::string>& target) const {
  auto group = std::ranges::find(groups, side_hash(source, false), &Group::source);
  if (group == groups.end()) return -1;
  Hash wanted = side_hash(target, true);
  for (size_t i = 0; i < group->count; ++i)
    if (group->table->target_hash(group->pair(i)) == wanted) return group->row + i;
  return -1;
}

std::vector<int64_t> Candidates::rows_within(const std::vector<std::string>& words) const {
  Vocabulary allowed;
  for (const std::string& word : words) allowed.add(word);
  std::vector<int64_t> rows;
  for (const Group& group : groups) {
    auto is_allowed = [&](int32_t symbol) {
      return is_gap(symbol) || allowed.find(group.table->vocabulary->hash(symbol)) != Vocabulary::kAbsent;
    };
    for (size_t i = 0; i < group.count; ++i)
      if (std::ranges::all_of(group.table->target(group.pair(i)), is_allowed)) rows.push_back(group.row + i);
  }
  return rows;
}

Candidates Candidates::join(const Candidates& other, const std::vector<float>& fill) const {
  if (!fill.empty() && fill.size() != other.width()) throw std::invalid_argument("expected one fill value per score");
  HashMap<size_t> other_rows;
  other_rows.reserve(other.size());
  for (const Group& group : other.groups)
    for (size_t i = 0; i < group.count; ++i) other_rows.insert(group.pair_key(i), group.row + i);

  std::vector<int64_t> rows;
  std::vector<float> values;
  for (const Group& group : groups) {
    for (size_t i = 0; i < group.count; ++i) {
      const size_t* match = other_rows.find(group.pair_key(i));
      if (!match && fill.empty()) continue;
      rows.push_back(group.row + i);
      for (float value : extra_of(group.row + i)) values.push_back(value);
      if (match) {
        const Group& twin = other.group_of(*match);
        other.append_scores(twin, *match - twin.row, values);
      } else {
        values.insert(values.end(), fill.begin(), fill.end());
      }
    }
  }
  return select(rows).with_columns(std::move(values), extra_width + other.width(), true);
}

Occurrences Candidates::occurrences() const {
  Occurrences all;
  size_t total = 0;
  for (const Group& group : groups)
    if (group.selected.empty())
      total += group.table->occurrence_starts[group.first + group.count] - group.table->occurrence_starts[group.first];
  all.sentences.reserve(total);
  all.counts.reserve(total);
  all.pair_starts.reserve(size() + 1);
  for (const Group& group : groups) {
    size_t first = all.sentences.size();
    if (group.selected.empty()) append_occurrences(*group.table, group.first, group.count, all);
    for (uint32_t offset : group.selected) append_occurrences(*group.table, group.first + offset, 1, all);
    renumber_sentences(group, first, all);
    all.source_starts.push_back(group.row + group.count);
  }
  return all;
}

Occurrences Candidates::sampled_occurrences(size_t most, std::span<const uint32_t> kept) const {
  Occurrences sample;
  std::vector<uint32_t> places(kept.size());
  const size_t likely_size = size() * most / 4;
  sample.sentences.reserve(likely_size);
  sample.counts.reserve(likely_size);
  for (const Group& group : groups) {
    size_t first = sample.sentences.size();
    for (size_t i = 0; i < group.count; ++i) {
      append_sample(*group.table, group.pair(i), group.first_sentence ? SIZE_MAX : most, kept, places, sample);
      sample.pair_starts.push_back(sample.sentences.size());
    }
    renumber_sentences(group, first, sample);
    sample.source_starts.push_back(group.row + group.count);
  }
  return sample;
}
