#include "neural/prefixes.h"

Prefixes::Prefixes(Input input) : input_(std::move(input)) {
  for (const auto& member : input_.ensemble->members) readings_.emplace_back(*member, input_.source, input_.examples);
  std::vector<float> nothing(input_.source.size());
  all_.push_back({nullptr, {{kEdge, kEdge, kEdge}, &evidence(kEdge), nothing, nothing}});
}

const Evidence& Prefixes::evidence(int32_t piece) {
  auto [known, is_new] = evidence_.try_emplace(piece);
  if (is_new) known->second = input_.ensemble->lexicon.evidence(input_.source, piece);
  return known->second;
}

Prefix& Prefixes::extend(Prefix& prefix, int32_t piece) {
  auto known = std::ranges::find(prefix.children, piece, &Prefix::piece);
  if (known != prefix.children.end()) return **known;
  all_.push_back({&prefix, prefix.trace.followed_by(piece, evidence(piece))});
  return *prefix.children.emplace_back(&all_.back());
}

std::vector<const Prefix*> Prefixes::compute() {
  std::vector<Predictions>& predictions = predictions_.emplace_back();
  std::vector<const Prefix*> fresh;
  std::vector<const Trace*> traces;
  for (; computed_ < all_.size(); ++computed_) {
    Prefix& prefix = all_[computed_];
    prefix.predictions = &predictions;
    prefix.row = fresh.size();
    fresh.push_back(&prefix);
    traces.push_back(&prefix.trace);
  }
  for (size_t member = 0; member < readings_.size(); ++member) {
    Rows states(fresh.size(), readings_[member].weights().width), cells = states;
    for (const Prefix* prefix : fresh) {
      if (!prefix->parent) continue;
      const Predictions& before = (*prefix->parent->predictions)[member];
      std::ranges::copy(before.states[prefix->parent->row], states[prefix->row].begin());
      std::ranges::copy(before.cells[prefix->parent->row], cells[prefix->row].begin());
    }
    predictions.push_back(readings_[member].predict(traces, std::move(states), std::move(cells)));
  }
  return fresh;
}
