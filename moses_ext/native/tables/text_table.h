// Moses's text formats for phrase, rule and reordering tables.
#pragma once

#include <array>

#include "common/text.h"
#include "tables/candidates.h"

// A phrase or rule table, read whole. The pairs of a source side keep their order in the file.
class TextTable : public LineReader {
 public:
  TextTable(size_t width, bool hierarchical)
      : lines_(std::make_unique<PairTable>(std::make_shared<Vocabulary>(), width)), hierarchical_(hierarchical) {}
  // Call it after the last line, before any look-up.
  void finish();
  // The pairs whose source side matches at most `max_span` words of the sentence.
  Candidates lookup(const std::vector<std::string>& tokens, int max_span) const;

 private:
  void parse(const Fields& words) override;

  std::unique_ptr<PairTable> lines_;
  std::vector<Hash> line_sources_;
  std::shared_ptr<PairTable> table_;
  HashMap<bool> prefixes_;  // of source sides
  bool hierarchical_;
};

class ReorderingTable : public LineReader {
 public:
  using Scores = std::array<float, kReorderingScores>;
  const Scores* find(Hash pair_key) const {
    const uint32_t* row = rows_.find(pair_key);
    return row ? &scores_[*row] : nullptr;
  }

 private:
  void parse(const Fields& words) override;
  HashMap<uint32_t> rows_;
  std::vector<Scores> scores_;
};

// The lines of a Moses table. Rules always have their links, which pair the gaps.
std::string format_table(const Candidates& candidates, bool hierarchical, bool with_links);

// Writes each pair's reordering scores once, however many sentences use it.
class ReorderingWriter {
 public:
  std::string format(const Candidates& candidates);

 private:
  HashMap<bool> written_;
};
