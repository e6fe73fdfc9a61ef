#include "tables/candidates.h"

#include <stdexcept>

namespace {

void append_sample(const PairTable& table, size_t pair, size_t most, std::span<const uint32_t> kept,
                   Occurrences& sample) {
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
  for (uint32_t sentence : kept) {
    auto place = std::ranges::lower_bound(sentences, sentence);
    if (place != sentences.end() && *place == sentence) take(place - sentences.begin(), 1);
  }
  for (size_t step = 0; step < most; ++step) {
    size_t i = step * sentences.size() / most;
    if (!std::ranges::binary_search(kept, sentences[i])) take(i, static_cast<float>(sentences.size()) / most);
  }
}

}  // namespace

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
  for (auto part : {group.table->scores_of(group.first + i).first(table_width), extra_of(group.row + i)})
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
  if (rows.empty()) return result;
  auto table = std::make_shared<PairTable>(groups.at(0).table->vocabulary, groups[0].table->width);
  const Group* previous = nullptr;
  for (int64_t row : rows) {
    const Group& group = group_of(row);
    if (&group != previous)
      result.groups.push_back({table, table->pairs(), 0, table->pairs(), group.pattern, group.source});
    previous = &group;
    table->copy_pair(*group.table, group.first + row - group.row);
    result.extra.append(extra_of(row));
    ++result.groups.back().count;
  }
  return result;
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
    total += group.table->occurrence_starts[group.first + group.count] - group.table->occurrence_starts[group.first];
  all.sentences.reserve(total);
  all.counts.reserve(total);
  all.pair_starts.reserve(size() + 1);
  for (const Group& group : groups) {
    const PairTable& table = *group.table;
    int64_t first = table.occurrence_starts[group.first], last = table.occurrence_starts[group.first + group.count];
    int64_t shift = all.sentences.size() - first;
    for (size_t i = 1; i <= group.count; ++i)
      all.pair_starts.push_back(table.occurrence_starts[group.first + i] + shift);
    all.sentences.insert(all.sentences.end(), table.occurrence_sentences.data() + first,
                         table.occurrence_sentences.data() + last);
    all.counts.insert(all.counts.end(), table.occurrence_counts.data() + first, table.occurrence_counts.data() + last);
    all.source_starts.push_back(group.row + group.count);
  }
  return all;
}

Occurrences Candidates::sampled_occurrences(size_t most, std::span<const uint32_t> kept) const {
  Occurrences sample;
  for (const Group& group : groups) {
    for (size_t pair = group.first; pair < group.first + group.count; ++pair) {
      append_sample(*group.table, pair, most, kept, sample);
      sample.pair_starts.push_back(sample.sentences.size());
    }
    sample.source_starts.push_back(group.row + group.count);
  }
  return sample;
}
