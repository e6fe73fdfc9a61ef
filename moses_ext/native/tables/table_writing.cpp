#include "tables/text_table.h"

namespace {

constexpr int kDigits = 7;

void append_side(std::string& out, std::span<const int32_t> symbols, const Vocabulary& words, bool hierarchical) {
  for (int32_t symbol : symbols) {
    if (is_gap(symbol)) out += "[X][X]";
    else out += words.word(symbol);
    out += ' ';
  }
  out += hierarchical ? "[X] ||| " : "||| ";
}

void append_pair(std::string& out, const Candidates& candidates, const Group& group, size_t pair, bool hierarchical) {
  append_side(out, group.pattern, *candidates.sentence.vocabulary, hierarchical);
  append_side(out, group.table->target(pair), *group.table->vocabulary, hierarchical);
}

// Moses takes the log of every score.
void append_scores(std::string& out, std::span<const float> scores) {
  for (double score : scores) {
    append_number(out, std::exp(score), kDigits);
    out += ' ';
  }
}

}  // namespace

std::string format_table(const Candidates& candidates, bool hierarchical, bool with_links) {
  std::string out;
  for (const Group& group : candidates.groups) {
    for (size_t i = 0; i < group.count; ++i) {
      append_pair(out, candidates, group, group.pair(i), hierarchical);
      append_scores(out, group.table->scores_of(group.pair(i)).first(candidates.table_width));
      append_scores(out, candidates.extra_of(group.row + i));
      if (with_links || hierarchical) {
        out += "||| ";
        for (Link link : group.table->links_of(group.pair(i)))
          out += std::to_string(link.source) + '-' + std::to_string(link.target) + ' ';
      }
      out.back() = '\n';
    }
  }
  return out;
}

std::string ReorderingWriter::format(const Candidates& candidates) {
  std::string out;
  for (const Group& group : candidates.groups) {
    if (group.table->reordering.empty()) continue;
    for (size_t i = 0; i < group.count; ++i) {
      if (!written_.insert(group.pair_key(i)).second) continue;
      append_pair(out, candidates, group, group.pair(i), false);
      append_scores(out, group.table->reordering_of(group.pair(i)));
      out.back() = '\n';
    }
  }
  return out;
}
