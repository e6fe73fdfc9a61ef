// Words by number, in the order in which they were added, and by hash.
#pragma once

#include <string>

#include "common/hashing.h"

class Vocabulary {
 public:
  static constexpr int32_t kAbsent = -1;

  int32_t add(std::string_view word) {
    Hash hash = hash_word(word);
    auto [id, is_new] = ids_.insert(hash, static_cast<int32_t>(words_.size()));
    if (is_new) {
      words_.emplace_back(word);
      hashes_.push_back(hash);
    }
    return id;
  }
  int32_t find(Hash hash) const {
    const int32_t* id = ids_.find(hash);
    return id ? *id : kAbsent;
  }
  const std::string& word(int32_t id) const { return words_[id]; }
  Hash hash(int32_t id) const { return hashes_[id]; }
  size_t size() const { return words_.size(); }
  const std::vector<std::string>& words() const { return words_; }

 private:
  std::vector<std::string> words_;
  std::vector<Hash> hashes_;
  HashMap<int32_t> ids_;
};
