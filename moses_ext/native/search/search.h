// The two searches. All tables of one call belong to the same sentence.
#pragma once

#include "search/constraints.h"
#include "search/forest.h"

// The scores of Moses's three glue rules, which start at `column`.
struct Glue {
  int column;
  std::vector<float> start, end, join;
};

// Each gives up to `settings.nbest` entries, best first. `tables` has one entry for each decoding path.
Nbest search_phrases(const Scoring& scoring, const SearchSettings& settings, const std::vector<TableUse>& tables,
                     const Constraints& constraints);
// As in Moses, the chart takes given translations beside its rules, and knows no walls or zones.
Nbest search_chart(const Scoring& scoring, const SearchSettings& settings, const std::vector<TableUse>& tables,
                   const Constraints& constraints, const Glue& glue);
