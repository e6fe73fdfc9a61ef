// One sentence's table: the pairs that it can use, mostly as views into larger tables.
#pragma once

#include "tables/pair_table.h"

// Of a side that is spelled out, with [X1] and [X2] for gaps. Only a target tells its gaps apart.
Hash side_hash(const std::vector<std::string>& symbols, bool is_target);

// The pairs of one source side. `pattern` holds gaps and ids of the sentence's own vocabulary.
struct Group {
  std::shared_ptr<const PairTable> table;
  size_t first, count;  // in `table`
  size_t row;           // of its first pair among the sentence's pairs
  std::vector<int32_t> pattern;
  Hash source;
  std::vector<uint32_t> selected = {};  // offsets from `first`; if empty, the pairs are the `count` that start there
  uint32_t first_sentence = 0;          // above 0 for a second corpus, whose sentences count on from the first's

  // Where its i-th pair is in `table`.
  size_t pair(size_t i) const { return first + (selected.empty() ? i : selected[i]); }
  // Of its i-th pair; the same in every table.
  Hash pair_key(size_t i) const { return ordered_key(source, table->target_hash(pair(i))); }
};

struct Sentence {
  explicit Sentence(const std::vector<std::string>& tokens) {
    for (const std::string& token : tokens) words.push_back(vocabulary->add(token));
  }
  explicit Sentence(std::shared_ptr<Vocabulary> all_words) : vocabulary(std::move(all_words)) {}
  int size() const { return words.size(); }
  const std::string& word(int position) const { return vocabulary->word(words[position]); }
  Hash hash(int32_t symbol) const { return is_gap(symbol) ? kGap : vocabulary->hash(symbol); }

  std::shared_ptr<Vocabulary> vocabulary = std::make_shared<Vocabulary>();
  std::vector<int32_t> words;
};

// The training sentences in which each pair occurs, with its count in each.
struct Occurrences {
  std::vector<uint32_t> sentences;
  std::vector<float> counts;
  std::vector<int64_t> pair_starts{0}, source_starts{0};  // into `sentences`, and into the pairs
};

class Candidates {
 public:
  Candidates(Sentence sentence, size_t table_width) : sentence(std::move(sentence)), table_width(table_width) {}
  // Every pair of a table that holds its source words.
  static Candidates whole(std::shared_ptr<const PairTable> table, std::shared_ptr<Vocabulary> source_words,
                          size_t first_source, size_t last_source);

  void add(std::shared_ptr<const PairTable> table, size_t source, std::vector<int32_t> pattern);
  size_t size() const { return groups.empty() ? 0 : groups.back().row + groups.back().count; }
  size_t width() const { return table_width + extra_width; }
  std::span<const float> extra_of(size_t row) const { return extra.slice(row * extra_width, (row + 1) * extra_width); }
  const Group& group_of(size_t row) const;

  // With `values` (size() x `columns`) after the tables' scores, or in their place.
  Candidates with_columns(Column<float> values, size_t columns, bool keep_table_scores) const;
  // A view of the given rows; those of one group must be adjacent. A group that keeps none is left out.
  Candidates select(std::span<const int64_t> rows) const;
  // With the pairs that a second corpus has for the same sentence, and for other source sides. No scores are added yet.
  Candidates followed_by(const Candidates& other, uint32_t first_sentence) const;
  // For each pair, the wrapping sum of its words' weights, which are by position in the sentence or by target word.
  // A second corpus numbers its target words otherwise, so their sums are 0.
  std::vector<int64_t> source_sums(std::span<const int64_t> weights) const;
  std::vector<int64_t> target_sums(std::span<const int64_t> weights) const;
  // Gaps do not count.
  std::vector<int64_t> target_lengths() const;
  // The row of the pair with these sides, whose gaps are [X1] and [X2], or -1.
  int64_t find(const std::vector<std::string>& source, const std::vector<std::string>& target) const;
  // The rows whose target words are all among `words`.
  std::vector<int64_t> rows_within(const std::vector<std::string>& words) const;
  // Our pairs with `other`'s scores after their own. A pair that `other` lacks gets `fill`, or is dropped if that is
  // empty.
  Candidates join(const Candidates& other, const std::vector<float>& fill) const;
  Occurrences occurrences() const;
  // A pair that occurs in more than `most` sentences gets those among `kept` (sorted), and evenly spaced others that
  // stand for the rest.
  Occurrences sampled_occurrences(size_t most, std::span<const uint32_t> kept) const;

  Sentence sentence;
  std::vector<Group> groups;
  size_t table_width, extra_width = 0;
  Column<float> extra;

 private:
  void append_scores(const Group& group, size_t i, std::vector<float>& out) const;
};
