#include "neural/cutter.h"

namespace {
// The piece of a part that was merged into the one before it, and of the parts that frame a word.
constexpr int32_t kNoPiece = -1;
}  // namespace

RandomCutter::RandomCutter(std::span<const Merge> merges, double dropout, uint64_t seed)
    : random_(seed), is_skipped_(dropout) {
  for (const Merge& merge : merges) wholes_.insert(ordered_key(merge.left, merge.right), merge.whole);
}

void RandomCutter::cut(Pieces characters, std::vector<int32_t>& pieces) {
  int32_t length = characters.size();
  parts_.resize(length + 2);
  for (int32_t position = 0; position <= length + 1; ++position) {
    bool is_frame = position == 0 || position == length + 1;
    parts_[position] = {is_frame ? kNoPiece : characters[position - 1], position - 1, position + 1};
  }
  for (int32_t position = 1; position < length; ++position) propose(position);

  while (!proposals_.empty()) {
    Proposal first = proposals_.top();
    proposals_.pop();
    if (still_stands(first) && !is_skipped_(random_)) merge(first);
  }
  for (const Part& part : parts_)
    if (part.piece != kNoPiece) pieces.push_back(part.piece);
}

void RandomCutter::propose(int32_t position) {
  int32_t left = parts_[position].piece;
  int32_t right = parts_[parts_[position].next].piece;
  if (const int32_t* whole = wholes_.find(ordered_key(left, right))) proposals_.push({*whole, position, left, right});
}

bool RandomCutter::still_stands(const Proposal& proposal) const {
  const Part& left = parts_[proposal.position];
  return left.piece == proposal.left && parts_[left.next].piece == proposal.right;
}

void RandomCutter::merge(const Proposal& proposal) {
  Part& left = parts_[proposal.position];
  Part& right = parts_[left.next];
  left.piece = proposal.whole;
  left.next = right.next;
  right.piece = kNoPiece;
  parts_[left.next].previous = proposal.position;
  propose(left.previous);
  propose(proposal.position);
}
