#include "lm/arpa.h"

#include <numeric>

namespace {
constexpr size_t kRoomGrowth = 8;
constexpr int kDigits = 8;
}  // namespace

void ArpaReader::parse(const Fields& words) {
  if (ended_) return;
  if (!started_) started_ = words[0] == "\\data\\";
  else if (words[0][0] == '\\') begin_section(words[0]);
  else if (order_ == 0) parse_count(words);
  else parse_ngram(words);
}

void ArpaReader::parse_count(const Fields& words) {
  std::string joined;
  for (std::string_view word : words) joined += word;
  std::string start = "ngram" + std::to_string(announced_.size() + 1) + "=";
  if (!joined.starts_with(start))
    throw std::invalid_argument("expected 'ngram " + start.substr(5) + "COUNT' in the ARPA header");
  announced_.push_back(parse_number<size_t>(std::string_view(joined).substr(start.size())));
}

void ArpaReader::begin_section(std::string_view heading) {
  if (order_ > 0 && read_ != announced_[order_ - 1])
    throw std::invalid_argument("the header announces " + std::to_string(announced_[order_ - 1]) + " " +
                                std::to_string(order_) + "-grams, but " + std::to_string(read_) + " follow");
  ended_ = order_ == announced_.size();
  if (!ended_) ++order_;
  std::string expected = ended_ ? "\\end\\" : '\\' + std::to_string(order_) + "-grams:";
  if (heading != expected) throw std::invalid_argument("expected " + expected);
  read_ = 0;
}

void ArpaReader::parse_ngram(const Fields& words) {
  if (order_ > kMaxOrder) throw std::invalid_argument("orders above 8 are not supported");
  if (words.size() != order_ + 1 && words.size() != order_ + 2)
    throw std::invalid_argument("expected a log probability, " + std::to_string(order_) + " word(s) and a back-off");
  int32_t ids[kMaxOrder];
  for (size_t i = 0; i < order_; ++i) ids[i] = vocabulary_->add(words[i + 1] == "<UNK>" ? "<unk>" : words[i + 1]);
  double backoff = words.size() == order_ + 2 ? parse_number<double>(words.back()) : 0;
  if (++read_in_all_ > room_) make_room();
  collector_.add({ids, order_}, parse_number<double>(words[0]), backoff);
  ++read_;
}

// The header is believed only up to kRoomGrowth times what has been read. The steps are counted back from its total, so
// that an honest file's last step moves few n-grams and leaves no spare room.
void ArpaReader::make_room() {
  room_ = std::reduce(announced_.begin(), announced_.end());
  while (room_ / kRoomGrowth >= read_in_all_) room_ /= kRoomGrowth;
  collector_.reserve(room_);
}

std::shared_ptr<LanguageModel> ArpaReader::finish() {
  if (!started_) throw std::invalid_argument("not an ARPA language model: it has no \\data\\ line");
  if (!ended_) throw std::invalid_argument("the language model is cut short: it has no \\end\\ line");
  return collector_.compile();
}

std::string format_arpa(const Vocabulary& vocabulary, std::span<const int32_t> words, int order,
                        std::span<const float> log_probabilities, std::span<const float> backoffs) {
  std::string out;
  for (size_t row = 0; row < log_probabilities.size(); ++row) {
    append_number(out, log_probabilities[row], kDigits);
    for (int i = 0; i < order; ++i) {
      out += i == 0 ? '\t' : ' ';
      out += vocabulary.word(words[row * order + i]);
    }
    if (!backoffs.empty()) {
      out += '\t';
      append_number(out, backoffs[row], kDigits);
    }
    out += '\n';
  }
  return out;
}
