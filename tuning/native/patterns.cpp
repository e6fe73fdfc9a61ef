#include "patterns.h"

#include "id_map.h"
#include "tokens.h"

namespace {

constexpr size_t kLettersInRun = 4;
constexpr uint32_t kNoRow = UINT32_MAX;

// 64-bit FNV-1a, with a byte that UTF-8 lacks after each unit. It is part of the scorer's format.
uint64_t key_of(std::span<const std::string_view> units) {
  constexpr uint64_t kPrime = 0x100000001b3ULL;
  uint64_t hash = 0xcbf29ce484222325ULL;
  for (std::string_view unit : units) {
    for (unsigned char byte : unit) hash = (hash ^ byte) * kPrime;
    hash = (hash ^ 0xFF) * kPrime;
  }
  return hash;
}

// An empty unit on either side makes a pair of the first word, and one of the last.
std::vector<std::string_view> units_of(std::string_view text, PatternKind kind) {
  if (kind == PatternKind::kLetters) return split_characters(text);
  std::vector<std::string_view> units = split_tokens(text);
  if (kind == PatternKind::kPairs) {
    units.emplace(units.begin());
    units.emplace_back();
  }
  return units;
}

size_t width_of(PatternKind kind) {
  if (kind == PatternKind::kLetters) return kLettersInRun;
  return kind == PatternKind::kPairs ? 2 : 1;
}

}  // namespace

Patterns find_patterns(std::span<const std::string> texts, PatternKind kind) {
  const size_t width = width_of(kind);
  Patterns found;
  IdMap<uint64_t> ids;
  std::vector<uint32_t> last_rows;
  for (uint32_t row = 0; row < texts.size(); ++row) {
    const std::vector<std::string_view> units = units_of(texts[row], kind);
    for (size_t start = 0; start + width <= units.size(); ++start) {
      const uint64_t key = key_of({units.data() + start, width});
      Id id = ids.find(key);
      if (id == kUnknown) {
        found.keys.push_back(key);
        last_rows.push_back(kNoRow);
        id = static_cast<Id>(found.keys.size());
        ids.insert(key, id);
      }
      const uint32_t column = id - 1;
      if (last_rows[column] == row) continue;
      last_rows[column] = row;
      found.rows.push_back(row);
      found.columns.push_back(column);
    }
  }
  return found;
}
