#include "neural/reading.h"

#include <cmath>
#include <numeric>

namespace {

const float kKeyScale = 1 / std::sqrt(float{kKeyWidth});
constexpr size_t kTraceCues = 2 * kJump + 2;

float similarity_of(const ExamplePiece& example) { return example.similarity / 1000.f; }

// One, two and three pieces agree; its origin is attended to, and is covered; its example is similar.
using ExampleCues = std::array<float, kHistory + 3>;

ExampleCues cues_of(const ExamplePiece& example, const Trace& trace, Values pointer) {
  ExampleCues cues{};
  for (size_t back = 0; back < kHistory && trace.history[back] == example.before[back]; ++back) cues[back] = 1;
  if (example.origin >= 0) {
    cues[kHistory] = pointer[example.origin];
    cues[kHistory + 1] = std::min(trace.coverage[example.origin], 1.f);
  }
  cues.back() = similarity_of(example);
  return cues;
}

// For coverage, and for each jump from the last aligned position.
void add_trace_bias(const Trace& trace, Values weights, std::span<float> scores) {
  int length = scores.size();
  for (int at = 0; at < length; ++at) scores[at] += weights[0] * std::min(trace.coverage[at], 1.f);
  for (int shift = -int{kJump}; shift <= int{kJump}; ++shift)
    for (int at = std::max(0, -shift); at < std::min(length, length - shift); ++at)
      scores[at] += weights[1 + kJump + shift] * trace.last_aligned[at + shift];
}

}  // namespace

Trace Trace::followed_by(int32_t piece, const Evidence& of_piece) const {
  Trace next{{piece, history[0], history[1]}, &of_piece, coverage, last_aligned};
  float unaligned = 1 - sum_of(of_piece.aligned);
  for (size_t at = 0; at < coverage.size(); ++at) {
    next.coverage[at] += of_piece.aligned[at];
    next.last_aligned[at] = of_piece.aligned[at] + unaligned * last_aligned[at];
  }
  return next;
}

Reading::Reading(const Weights& weights, Pieces source, std::span<const ExamplePiece> examples)
    : weights_(weights), length_(source.size()), examples_(examples) {
  Rows embedded = weights.embedded(source);
  Rows both = weights.rightward.run(embedded, false).beside(weights.leftward.run(embedded, true));
  for (float& value : embedded.all()) value /= 2;
  Rows states = weights.memory_norm(both += embedded), keys = weights.keys(states);
  for (size_t head = 0; head < kHeads; ++head)
    keys_[head] = Matrix::of_keys(keys.columns(head * kKeyWidth, kKeyWidth), kKeyScale);
  values_ = Matrix::of_values(states);
  feedback_ = Matrix::of_values(weights.feedback(states));
  if (weights.reader) remember_examples(states);
}

void Reading::remember_examples(const Rows& source_states) {
  const ExampleWeights& reader = *weights_.reader;
  std::vector<int32_t> pieces;
  Rows closeness(examples_.size(), 2);
  for (const ExamplePiece& example : examples_) {
    std::ranges::copy(std::array{similarity_of(example), 1.f / example.rank}, closeness[pieces.size()].begin());
    pieces.push_back(example.piece);
  }
  Rows embedded = weights_.embedded(pieces), keys = reader.piece_keys(embedded);
  Rows of_origins = reader.origin_keys(source_states);
  keys += reader.closeness_keys(closeness);
  for (size_t row = 0; row < examples_.size(); ++row) {
    const ExamplePiece& example = examples_[row];
    for (size_t i = 0; i < kKeyWidth; ++i) {
      keys[row][i] += reader.kind_keys[example.kind * kKeyWidth + i];
      if (example.origin >= 0) keys[row][i] += of_origins[example.origin][i];
    }
  }
  example_keys_ = Matrix::of_keys(keys, kKeyScale);
  example_values_ = Matrix::of_values(embedded.beside(keys));
}

// The decoder's input depends on the piece alone, and a search meets few distinct pieces.
Rows Reading::input_gates(std::span<const Trace* const> traces) {
  std::vector<int32_t> pieces;
  std::vector<const Evidence*> evidence;
  for (const Trace* trace : traces) {
    if (!input_gates_.try_emplace(trace->history[0]).second) continue;
    pieces.push_back(trace->history[0]);
    evidence.push_back(trace->evidence);
  }
  Rows aligned(pieces.size(), length_), inputs = weights_.embedded(pieces);
  for (size_t row = 0; row < pieces.size(); ++row) std::ranges::copy(evidence[row]->aligned, aligned[row].begin());
  Rows of_new = weights_.decoder.of_input(inputs += feedback_(aligned)), gates(traces.size(), of_new.width());
  for (size_t row = 0; row < pieces.size(); ++row)
    input_gates_[pieces[row]].assign(of_new[row].begin(), of_new[row].end());
  for (size_t row = 0; row < traces.size(); ++row)
    std::ranges::copy(input_gates_[traces[row]->history[0]], gates[row].begin());
  return gates;
}

// Returns the context.
Rows Reading::attend_to_source(std::span<const Trace* const> traces, const Rows& states, Rows& pointer) const {
  Rows queries = weights_.queries(states), trace_weights = weights_.trace_weights(states), contexts;
  for (size_t head = 0; head < kHeads; ++head) {
    Rows attention = keys_[head](queries.columns(head * kKeyWidth, kKeyWidth));
    for (size_t row = 0; row < traces.size(); ++row)
      add_trace_bias(*traces[row], trace_weights[row].subspan(head * kTraceCues), attention[row]);
    softmax(attention);
    contexts = contexts.beside(values_(attention));
    if (head == 0) pointer = std::move(attention);
  }
  return weights_.context(contexts);
}

// Adds what they tell to `predictions.hidden`, and returns their bias for the gates.
Rows Reading::attend_to_examples(std::span<const Trace* const> traces, const Rows& states,
                                 Predictions& predictions) const {
  const ExampleWeights& reader = *weights_.reader;
  Rows cue_weights = reader.cue_weights(states), attention = example_keys_(reader.queries(predictions.hidden));
  std::vector<ExampleCues> cues;
  cues.reserve(traces.size() * examples_.size());
  for (size_t row = 0; row < traces.size(); ++row) {
    for (size_t at = 0; at < examples_.size(); ++at) {
      const ExampleCues& own = cues.emplace_back(cues_of(examples_[at], *traces[row], predictions.pointer[row]));
      attention[row][at] += std::inner_product(own.begin(), own.end(), cue_weights[row].begin(), 0.f);
    }
  }
  softmax(attention);

  Rows fit(traces.size(), cue_weights.width() + 1);  // the attended cues, and how sharp the attention is
  for (size_t row = 0; row < traces.size(); ++row) {
    for (size_t at = 0; at < examples_.size(); ++at) {
      float weight = attention[row][at];
      const ExampleCues& own = cues[row * examples_.size() + at];
      for (size_t cue = 0; cue < own.size(); ++cue) fit[row][cue] += weight * own[cue];
      fit[row].back() += weight * weight;
    }
  }
  predictions.hidden += reader.content(example_values_(attention));
  predictions.hidden += reader.trust(fit);
  predictions.example_pointer = std::move(attention);
  return reader.gate_bias(fit);
}

Predictions Reading::predict(std::span<const Trace* const> traces, Rows states, Rows cells) {
  weights_.decoder.step(input_gates(traces), states, cells);
  Rows normed = weights_.state_norm(states), gate_bias;
  Predictions predictions{std::move(states), std::move(cells), normed, {}, Rows(traces.size(), 0), {}};
  Rows& hidden = predictions.hidden;
  hidden += attend_to_source(traces, normed, predictions.pointer);
  if (weights_.reader) gate_bias = attend_to_examples(traces, normed, predictions);

  Rows wide = weights_.widening(weights_.forward_norm(hidden));
  for (float& value : wide.all()) value = std::max(value, 0.f);
  hidden = weights_.output_norm(hidden += weights_.narrowing(wide));
  predictions.shares = weights_.gates(hidden);
  if (weights_.reader) predictions.shares += gate_bias;
  softmax(predictions.shares);
  return predictions;
}
