#include "neural/shortlist.h"

#include <cmath>

namespace {
constexpr size_t kTranslations = 30;
}  // namespace

Shortlist::Shortlist(const Input& input, Pieces offered, size_t common)
    : input_(input), columns_(input.ensemble->lexicon.size(), -1) {
  const std::vector<Band>& bands = input.ensemble->members[0]->bands;
  auto end_of = [](const Band& band) { return band.first + band.size; };
  while (whole_bands_ < bands.size() && end_of(bands[whole_bands_]) <= common) ++whole_bands_;
  std::vector<bool> is_listed(columns_.size());
  std::fill_n(is_listed.begin(), end_of(bands[whole_bands_ - 1]), true);
  for (int32_t piece : offered) is_listed[piece] = true;
  for (const ExamplePiece& example : input.examples) is_listed[example.piece] = true;
  std::vector<std::vector<std::pair<float, int32_t>>> translations;
  for (int32_t piece : input.source) {
    is_listed[piece] = true;
    auto& own = translations.emplace_back(input.ensemble->lexicon.translations(piece));
    auto likeliest = std::span(own).first(std::min(kTranslations, own.size()));
    std::ranges::nth_element(own, own.begin() + likeliest.size(), std::greater());
    for (auto [probability, target] : likeliest) is_listed[target] = true;
  }

  for (const Band& band : bands) {
    band_starts_.push_back(pieces_.size());
    for (size_t piece = band.first; piece < end_of(band); ++piece) {
      if (!is_listed[piece]) continue;
      columns_[piece] = pieces_.size();
      pieces_.push_back(piece);
    }
  }
  band_starts_.push_back(pieces_.size());
  for (const auto& member : input.ensemble->members)
    rare_logits_.push_back(member->logits_of(Pieces(pieces_).subspan(band_starts_[whole_bands_])));
  Rows table(translations.size(), pieces_.size());
  for (size_t position = 0; position < translations.size(); ++position)
    for (auto [probability, target] : translations[position])
      if (is_listed[target]) table[position][columns_[target]] = probability;
  translations_ = Matrix::of_values(table);
}

// The softmax's part. The listed pieces of a band share all of its probability.
Rows Shortlist::generated(size_t member, const Predictions& predictions) const {
  const std::vector<Band>& bands = input_.ensemble->members[member]->bands;
  Rows head = bands[0].logits(predictions.hidden);
  softmax(head);
  Rows all = head.columns(0, bands[0].size);
  for (size_t band = 1; band < whole_bands_; ++band) all = all.beside(bands[band].logits(predictions.hidden));
  all = all.beside(rare_logits_[member](predictions.hidden));
  for (size_t row = 0; row < all.size(); ++row) {
    for (size_t band = 0; band < bands.size(); ++band) {
      std::span<float> own = all[row].subspan(band_starts_[band], band_starts_[band + 1] - band_starts_[band]);
      float scale = predictions.shares[row][kGenerated];
      if (band && !own.empty()) {
        exponentiate(own);
        scale *= head[row][bands[0].size + band - 1] / sum_of(own);
      }
      for (float& value : own) value *= scale;
    }
  }
  return all;
}

Rows Shortlist::of_member(size_t member, const Predictions& predictions) const {
  Rows all = generated(member, predictions), translated = predictions.pointer;
  for (size_t row = 0; row < all.size(); ++row) {
    Values shares = predictions.shares[row];
    for (size_t at = 0; at + 1 < input_.source.size(); ++at)
      all[row][column(input_.source[at])] += shares[kCopied] * predictions.pointer[row][at];
    for (size_t at = 0; at < input_.examples.size(); ++at)
      all[row][column(input_.examples[at].piece)] += shares[kFromExample] * predictions.example_pointer[row][at];
    for (float& value : translated[row]) value *= shares[kTranslated];
  }
  all += translations_(translated);
  return all;
}

Rows Shortlist::probabilities(const std::vector<Predictions>& predictions) const {
  if (predictions.size() == 1) return of_member(0, predictions[0]);
  Rows mean(predictions[0].hidden.size(), pieces_.size());
  for (size_t member = 0; member < predictions.size(); ++member) {
    Rows own = of_member(member, predictions[member]);
    for (float& value : own.all()) value = std::log(value + kLeastProbability);
    mean += own;
  }
  for (float& value : mean.all()) value = std::exp(value / predictions.size());
  return mean;
}
