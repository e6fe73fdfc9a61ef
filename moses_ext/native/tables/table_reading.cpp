#include <numeric>

#include "tables/text_table.h"

namespace {

using Words = std::span<const std::string_view>;
enum Field { kSource, kTarget, kScores, kLinks, kCounts, kSparse, kFieldCount };
constexpr size_t kLongestSide = 255;  // links are stored as bytes

std::array<Words, kFieldCount> split_fields(const Fields& words, size_t scores) {
  std::array<Words, kFieldCount> fields;
  size_t count = 0;
  for (auto start = words.begin(); count < kFieldCount;) {
    auto end = std::find(start, words.end(), "|||");
    fields[count++] = Words(start, end);
    if (end == words.end()) break;
    start = end + 1;
  }
  if (count < 3 || fields[kSource].empty()) throw std::invalid_argument("expected 'source ||| target ||| scores'");
  if (fields[kScores].size() != scores)
    throw std::invalid_argument("found " + std::to_string(fields[kScores].size()) + " scores, but num-features is " +
                                std::to_string(scores));
  if (std::max(fields[kSource].size(), fields[kTarget].size()) > kLongestSide)
    throw std::invalid_argument("a phrase has more than 255 words");
  return fields;
}

float parse_score(std::string_view text) {
  double probability = parse_number<double>(text);
  if (probability < 0 || std::isinf(probability))
    throw std::invalid_argument("the score " + std::string(text) + " has no logarithm; tables hold probabilities");
  return table_score(probability);
}

Link parse_link(std::string_view text, size_t source_length, size_t target_length) {
  size_t dash = text.find('-');
  if (dash == text.npos) throw std::invalid_argument("'" + std::string(text) + "' is not a link such as 0-1");
  size_t source = parse_number<size_t>(text.substr(0, dash)), target = parse_number<size_t>(text.substr(dash + 1));
  if (source >= source_length || target >= target_length)
    throw std::invalid_argument("the link " + std::string(text) + " lies outside its phrases");
  return {static_cast<uint8_t>(source), static_cast<uint8_t>(target)};
}

Words without_label(Words side) {
  if (side.empty() || side.back() != "[X]")
    throw std::invalid_argument("each side of a rule must end with [X]; for other labels, decode with Moses");
  return side.first(side.size() - 1);
}

bool names_gap(std::string_view word) {
  if (word.size() < 3 || word.front() != '[' || word.back() != ']') return false;
  if (word != "[X][X]")
    throw std::invalid_argument("only [X][X] gaps are supported; for other labels, decode with Moses");
  return true;
}

// The number of the source gap that a target position is linked to; `gaps.size()` if there is none.
size_t linked_gap(size_t target, std::span<const Link> links, const std::vector<size_t>& gaps) {
  size_t number = gaps.size();
  for (Link link : links)
    if (link.target == target) number = std::ranges::find(gaps, link.source) - gaps.begin();
  return number;
}

void check_pairing(const std::vector<size_t>& target_gaps, size_t source_gaps) {
  constexpr size_t kNumbers[] = {0, 1};
  if (!std::ranges::is_permutation(target_gaps, std::span(kNumbers, source_gaps)))
    throw std::invalid_argument("the links do not pair the rule's gaps");
}

Hash hash_phrase(Words words) {
  Hash hash = kEmptyPhrase;
  for (std::string_view word : words) hash = extend(hash, hash_word(word));
  return hash;
}

}  // namespace

void TextTable::parse(const Fields& words) {
  auto fields = split_fields(words, lines_->width);
  if (!fields[kSparse].empty()) throw std::invalid_argument("sparse features are not supported; decode with Moses");
  Words source = hierarchical_ ? without_label(fields[kSource]) : fields[kSource];
  Words target = hierarchical_ ? without_label(fields[kTarget]) : fields[kTarget];

  Hash hash = kEmptyPhrase;
  std::vector<size_t> gaps;
  for (size_t i = 0; i < source.size(); ++i) {
    bool gap = hierarchical_ && names_gap(source[i]);
    if (gap) gaps.push_back(i);
    prefixes_.insert(hash);
    hash = extend(hash, gap ? kGap : hash_word(source[i]));
  }
  if (gaps.size() > 2 || source.empty() || (source.size() == 1 && !gaps.empty()))
    throw std::invalid_argument("a rule needs a source side with at most two gaps, and more than a gap alone");

  size_t first_link = lines_->links.size();
  for (std::string_view link : fields[kLinks]) lines_->links.push_back(parse_link(link, source.size(), target.size()));
  auto links = lines_->links.slice(first_link, lines_->links.size());
  std::vector<size_t> target_gaps;  // the number of each among the source's
  for (size_t i = 0; i < target.size(); ++i) {
    if (hierarchical_ && names_gap(target[i])) {
      target_gaps.push_back(linked_gap(i, links, gaps));
      lines_->target_words.push_back(gap_symbol(target_gaps.back()));
    } else {
      lines_->target_words.push_back(lines_->vocabulary->add(target[i]));
    }
  }
  check_pairing(target_gaps, gaps.size());
  for (std::string_view score : fields[kScores]) lines_->scores.push_back(parse_score(score));
  lines_->end_pair();
  line_sources_.push_back(hash);
}

void TextTable::finish() {
  std::vector<size_t> order(line_sources_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return line_sources_[a] < line_sources_[b]; });
  table_ = std::make_shared<PairTable>(lines_->vocabulary, lines_->width);
  for (size_t i = 0; i < order.size(); ++i) {
    Hash source = line_sources_[order[i]];
    table_->copy_pair(*lines_, order[i]);
    if (i + 1 == order.size() || line_sources_[order[i + 1]] != source) table_->end_source(source);
  }
  lines_ = std::make_unique<PairTable>(table_->vocabulary, table_->width);
  line_sources_ = {};
}

Candidates TextTable::lookup(const std::vector<std::string>& tokens, int max_span) const {
  if (!table_) throw std::logic_error("the table is still being read");
  Candidates candidates(Sentence(tokens), table_->width);
  const Sentence& sentence = candidates.sentence;
  HashMap<bool> seen;
  std::vector<int32_t> pattern;
  // `pattern`, whose hash is `hash`, matches the sentence up to word `next`, and may grow up to word `limit`.
  auto visit = [&](auto& self, Hash hash, int next, int limit, int gaps) -> void {
    if (!pattern.empty() && seen.insert(hash).second) {
      int64_t source = table_->find(hash);
      if (source >= 0) candidates.add(table_, source, pattern);
    }
    if (next == limit || !prefixes_.find(hash)) return;
    pattern.push_back(sentence.words[next]);
    self(self, extend(hash, sentence.hash(pattern.back())), next + 1, limit, gaps);
    if (hierarchical_ && gaps < 2) {
      pattern.back() = gap_symbol(gaps);
      // A leading gap of one word finds every pattern that a longer one would.
      int last_end = pattern.size() == 1 ? next + 1 : limit;
      for (int end = next + 1; end <= last_end; ++end) self(self, extend(hash, kGap), end, limit, gaps + 1);
    }
    pattern.pop_back();
  };
  for (int start = 0; start < sentence.size(); ++start)
    visit(visit, kEmptyPhrase, start, std::min(sentence.size(), start + max_span), 0);
  return candidates;
}

void ReorderingTable::parse(const Fields& words) {
  auto fields = split_fields(words, kReorderingScores);
  Hash key = ordered_key(hash_phrase(fields[kSource]), hash_phrase(fields[kTarget]));
  rows_.insert(key).first = scores_.size();  // of two lines for one pair, the later holds
  std::transform(fields[kScores].begin(), fields[kScores].end(), scores_.emplace_back().begin(), parse_score);
}
