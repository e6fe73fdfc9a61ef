// What a token and a character are, for all of tuning.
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

inline bool continues_a_character(char byte) { return (byte & 0xC0) == 0x80; }

// Without the blanks.
inline std::vector<std::string_view> split_characters(std::string_view text) {
  std::vector<std::string_view> characters;
  characters.reserve(text.size());
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    end = start + 1;
    while (end < text.size() && continues_a_character(text[end])) ++end;
    if (!is_blank(text[start])) characters.push_back(text.substr(start, end - start));
  }
  return characters;
}
