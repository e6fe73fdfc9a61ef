// Shares a short loop among threads.
#pragma once

#include <future>
#include <vector>

// Calls `work(first, last)` for `threads` stretches that make up [0, count), one of them on the caller's thread.
template <class Work>
void share_out(size_t count, size_t threads, Work work) {
  std::vector<std::future<void>> helpers;
  for (size_t share = 1; share < threads; ++share)
    helpers.push_back(std::async(std::launch::async, work, count * share / threads, count * (share + 1) / threads));
  work(0, count / threads);
  for (auto& helper : helpers) helper.get();
}
