#include "codes.h"

#include <algorithm>
#include <vector>

namespace {
constexpr size_t kRowsFetchedAhead = 24, kCacheLine = 64;
}

WIDEST_VECTORS void coded_cosines(std::span<const float> query, const int8_t* codes, const float* scales,
                                  std::span<const uint32_t> ids, float* out) {
  const std::vector<int16_t> asked(query.begin(), query.end());
  const size_t width = asked.size();
  for (size_t i = 0; i < ids.size(); ++i) {
    // The rows lie far apart, and waiting for each would take most of the time.
    const uint32_t later = ids[std::min(i + kRowsFetchedAhead, ids.size() - 1)];
    for (size_t byte = 0; byte < width; byte += kCacheLine) __builtin_prefetch(codes + later * width + byte);
    __builtin_prefetch(scales + later);

    const int8_t* row = codes + ids[i] * width;
    int32_t product = 0;
    for (size_t place = 0; place < width; ++place) product += asked[place] * row[place];
    out[i] = std::clamp(product * scales[ids[i]], -1.f, 1.f);
  }
}
