// What a token is, for all of tuning.
#pragma once

#include <string_view>
#include <vector>

inline bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

inline std::vector<std::string_view> split_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  tokens.reserve(text.size() / 4);
  for (size_t end = 0; end < text.size(); ++end) {
    size_t start = end;
    while (end < text.size() && !is_blank(text[end])) ++end;
    if (end > start) tokens.push_back(text.substr(start, end - start));
  }
  return tokens;
}
