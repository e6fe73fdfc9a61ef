// Splitting, reading and printing the lines of Moses's text formats.
#pragma once

#include <locale.h>
#include <stdlib.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

using Fields = std::vector<std::string_view>;

inline void split_words(std::string_view text, Fields& words) {
  words.clear();
  auto blank = [&](size_t i) { return text[i] == ' ' || text[i] == '\t' || text[i] == '\r'; };
  for (size_t i = 0; i < text.size(); ++i) {
    size_t start = i;
    while (i < text.size() && !blank(i)) ++i;
    if (i > start) words.push_back(text.substr(start, i - start));
  }
}

template <class Number>
std::from_chars_result read_number(std::string_view text, Number& value) {
  return std::from_chars(text.data(), text.data() + text.size(), value);
}

#ifndef __cpp_lib_to_chars
// libc++ has no from_chars for a double before version 20, nor on macOS before 26. This takes the same texts.
inline std::from_chars_result read_number(std::string_view text, double& value) {
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", locale_t{});
  const std::string terminated(text);
  const bool only_strtod_takes_it = text.starts_with('+') || text.find_first_of("xX \t\n\v\f\r") != text.npos;
  char* end = nullptr;
  errno = 0;
  value = strtod_l(terminated.c_str(), &end, c_locale);
  if (only_strtod_takes_it || end == terminated.c_str()) return {text.data(), std::errc::invalid_argument};
  const bool out_of_range = errno == ERANGE && (value == 0 || std::isinf(value));
  return {text.data() + (end - terminated.c_str()), out_of_range ? std::errc::result_out_of_range : std::errc()};
}
#endif

template <class Number>
Number parse_number(std::string_view text) {
  Number value{};
  auto [end, error] = read_number(text, value);
  if (error != std::errc() || end != text.data() + text.size() || std::isnan(static_cast<double>(value)))
    throw std::invalid_argument("'" + std::string(text) + "' is not a number");
  return value;
}

inline void append_number(std::string& out, double value, int digits) {
  char buffer[32];
  out.append(buffer, std::to_chars(buffer, buffer + sizeof buffer, value, std::chars_format::general, digits).ptr);
}

// Takes a file as blocks of whole lines, and adds the line number to whatever a line's parser throws.
class LineReader {
 public:
  virtual ~LineReader() = default;
  void feed(std::string_view block) {
    while (!block.empty()) {
      size_t end = std::min(block.find('\n'), block.size());
      ++line_;
      split_words(block.substr(0, end), words_);
      try {
        if (!words_.empty()) parse(words_);
      } catch (const std::invalid_argument& error) {
        throw std::invalid_argument("line " + std::to_string(line_) + ": " + error.what());
      }
      block.remove_prefix(std::min(end + 1, block.size()));
    }
  }

 private:
  virtual void parse(const Fields& words) = 0;
  size_t line_ = 0;
  Fields words_;
};
