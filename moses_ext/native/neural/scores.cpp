#include "neural/scores.h"

#include <cmath>

namespace {

// A prefix, and a piece that follows it in some sentence.
using Step = std::pair<const Prefix*, int32_t>;

// Multiplies the probability of each step that needs this band's softmax by what that gives it.
void apply_band(const Weights& weights, size_t member, size_t band, std::span<const Step> steps,
                std::vector<float>& probabilities) {
  std::unordered_map<const Prefix*, size_t> rows;
  auto needs_band = [&](Step step) { return band == 0 || weights.band_of(step.second) == band; };
  for (Step step : steps)
    if (needs_band(step)) rows.try_emplace(step.first, rows.size());
  Rows hidden(rows.size(), weights.width);
  for (auto [prefix, row] : rows)
    std::ranges::copy((*prefix->predictions)[member].hidden[prefix->row], hidden[row].begin());
  Rows shares = weights.bands[band].logits(hidden);
  softmax(shares);
  for (size_t number = 0; number < steps.size(); ++number) {
    if (!needs_band(steps[number])) continue;
    auto [prefix, piece] = steps[number];
    size_t own = weights.band_of(piece);
    size_t column = own == band ? piece - weights.bands[band].first : weights.bands[0].size + own - 1;
    probabilities[number] *= shares[rows[prefix]][column];
  }
}

// The softmax's probability, `generated`, mixed with the piece's evidence where attention points.
float mixed(Prefixes& prefixes, size_t member, Step step, float generated) {
  auto [prefix, piece] = step;
  const Input& input = prefixes.input();
  const Predictions& predictions = (*prefix->predictions)[member];
  Values shares = predictions.shares[prefix->row], pointer = predictions.pointer[prefix->row];
  Values translation = prefixes.evidence(piece).translation;
  float probability = shares[kGenerated] * generated + kLeastProbability;
  for (size_t at = 0; at < pointer.size(); ++at)
    probability +=
        pointer[at] * (shares[kTranslated] * translation[at] + shares[kCopied] * is_copy(input.source[at], piece));
  for (size_t at = 0; at < input.examples.size(); ++at)
    if (input.examples[at].piece == piece)
      probability += shares[kFromExample] * predictions.example_pointer[prefix->row][at];
  return probability;
}

// Returns the steps of each sentence, by their numbers in `steps`.
std::vector<std::vector<size_t>> follow(Prefixes& prefixes, const std::vector<std::vector<int32_t>>& sentences,
                                        std::vector<Step>& steps) {
  std::map<Step, size_t> numbers;
  std::vector<std::vector<size_t>> paths(sentences.size());
  std::vector<Prefix*> reached(sentences.size(), &prefixes.empty());
  for (size_t depth = 0; !prefixes.compute().empty(); ++depth) {
    for (size_t row = 0; row < sentences.size(); ++row) {
      if (depth > sentences[row].size()) continue;
      bool ends = depth == sentences[row].size();
      auto [known, is_new] = numbers.try_emplace({reached[row], ends ? kEdge : sentences[row][depth]}, steps.size());
      if (is_new) steps.push_back(known->first);
      paths[row].push_back(known->second);
      if (!ends) reached[row] = &prefixes.extend(*reached[row], sentences[row][depth]);
    }
  }
  return paths;
}

}  // namespace

std::vector<float> score_sentences(Input input, const std::vector<std::vector<int32_t>>& sentences) {
  Prefixes prefixes(std::move(input));
  std::vector<Step> steps;
  std::vector<std::vector<size_t>> paths = follow(prefixes, sentences, steps);

  const auto& members = prefixes.input().ensemble->members;
  std::vector<double> logs(steps.size());
  for (size_t member = 0; member < members.size(); ++member) {
    std::vector<float> generated(steps.size(), 1);
    for (size_t band = 0; band < members[member]->bands.size(); ++band)
      apply_band(*members[member], member, band, steps, generated);
    for (size_t step = 0; step < steps.size(); ++step)
      logs[step] += std::log(mixed(prefixes, member, steps[step], generated[step]));
  }
  std::vector<float> scores;
  for (const auto& path : paths) {
    double sum = 0;
    for (size_t step : path) sum += logs[step];
    scores.push_back(sum / members.size());
  }
  return scores;
}
