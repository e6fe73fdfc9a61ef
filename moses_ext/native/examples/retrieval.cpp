#include "examples/retrieval.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

// The rarest terms find the shortlist, so a query's time does not grow with the corpus.
constexpr size_t kMostPostings = 6000;
constexpr size_t kShortlisted = 48;
constexpr float kWorthOnceCovered = 0.5;

std::vector<Hash> distinct_terms(Pieces sentence) {
  std::vector<Hash> terms;
  int32_t previous = kEdge;
  for (int32_t piece : sentence) {
    terms.push_back(extend(kGap, piece));
    terms.push_back(ordered_key(previous, piece));
    previous = piece;
  }
  terms.push_back(ordered_key(previous, kEdge));
  std::ranges::sort(terms);
  terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
  return terms;
}

}  // namespace

NeighbourIndex::NeighbourIndex(PieceText text) : text_(std::move(text)), weights_(text_.size()) {
  std::vector<size_t> frequencies;
  for (size_t row = 0; row < text_.size(); ++row)
    for (Hash term : distinct_terms(text_[row])) {
      auto [id, is_new] = ids_.insert(term, frequencies.size());
      if (is_new) frequencies.push_back(0);
      ++frequencies[id];
    }
  posting_starts_.assign(frequencies.size() + 1, 0);
  std::partial_sum(frequencies.begin(), frequencies.end(), posting_starts_.begin() + 1);
  postings_.resize(posting_starts_.back());
  std::vector<size_t> next_posting = posting_starts_;
  for (size_t row = 0; row < text_.size(); ++row)
    for (Hash term : distinct_terms(text_[row])) {
      uint32_t id = *ids_.find(term);
      postings_[next_posting[id]++] = row;
      weights_[row] += idf(frequencies[id]);
    }
}

float NeighbourIndex::idf(size_t frequency) const { return std::log((text_.size() + 1.0f) / frequency); }

NeighbourIndex::Query NeighbourIndex::query_of(Pieces input, bool is_own) const {
  Query query;
  for (Hash term : distinct_terms(input)) {
    const uint32_t* id = ids_.find(term);
    size_t sentences = id ? frequency(*id) : 0;
    query.weight += idf(std::max<size_t>(sentences, 1));
    if (sentences > (is_own ? 1 : 0)) query.terms.push_back({term, *id});
  }
  std::ranges::stable_sort(query.terms, {}, [&](Term term) { return frequency(term.id); });
  return query;
}

std::vector<int32_t> NeighbourIndex::shortlist(const Query& query, Pieces skipped) const {
  struct Found {
    float score;
    int32_t row;
  };
  std::vector<Found> found;
  HashMap<uint32_t> places;
  size_t unspent = kMostPostings;
  places.reserve(std::min(unspent, text_.size()));
  for (Term term : query.terms) {
    size_t sentences = frequency(term.id);
    if (sentences > unspent && !found.empty()) break;
    float weight = idf(sentences);
    size_t read = std::min(sentences, unspent);
    for (int32_t row : std::span(postings_).subspan(posting_starts_[term.id], read)) {
      auto [place, is_new] = places.insert(extend(kGap, row), found.size());
      if (is_new) found.push_back({0, row});
      found[place].score += weight;
    }
    unspent -= read;
  }
  for (Found& each : found) each.score = merit(each.score, query, each.row);

  auto is_worse = [](Found one, Found other) {
    return std::pair(one.score, -one.row) < std::pair(other.score, -other.row);
  };
  std::ranges::make_heap(found, is_worse);
  std::vector<int32_t> rows;
  while (!found.empty() && rows.size() < kShortlisted) {
    std::ranges::pop_heap(found, is_worse);
    int32_t row = found.back().row;
    found.pop_back();
    auto is_copy = [&](int32_t other) { return std::ranges::equal(text_[row], text_[other]); };
    if (!std::ranges::equal(text_[row], skipped) && std::ranges::none_of(rows, is_copy)) rows.push_back(row);
  }
  return rows;
}

std::vector<Neighbour> NeighbourIndex::nearest(Pieces input, size_t count, bool is_own) const {
  Query query = query_of(input, is_own);
  std::vector<float> worth;
  for (Term term : query.terms) worth.push_back(idf(frequency(term.id)));

  struct Candidate {
    Neighbour neighbour;
    std::vector<size_t> shared;  // places among the query's terms
  };
  auto shared_worth = [&](const Candidate& candidate) {
    float sum = 0;
    for (size_t place : candidate.shared) sum += worth[place];
    return sum;
  };
  std::vector<Candidate> candidates;
  for (int32_t row : shortlist(query, is_own ? input : Pieces())) {
    Candidate candidate{{row, 0}, {}};
    std::vector<Hash> terms = distinct_terms(text_[row]);
    for (size_t place = 0; place < query.terms.size(); ++place)
      if (std::ranges::binary_search(terms, query.terms[place].key)) candidate.shared.push_back(place);
    candidate.neighbour.similarity = std::lround(2000 * shared_worth(candidate) / (query.weight + weights_[row]));
    candidates.push_back(std::move(candidate));
  }

  std::vector<Neighbour> chosen;
  while (!candidates.empty() && chosen.size() < count) {
    auto best = std::ranges::max_element(candidates, {}, [&](const Candidate& candidate) {
      return merit(shared_worth(candidate), query, candidate.neighbour.row);
    });
    chosen.push_back(best->neighbour);
    for (size_t place : best->shared) worth[place] *= kWorthOnceCovered;
    candidates.erase(best);
  }
  return chosen;
}
