// grow-diag-final-and (Koehn et al. 2003): one set of links from the choices of both directions.
#pragma once

#include "alignment/link_counts.h"
#include "tables/pair_table.h"

// Appends the links of one sentence pair, in order.
void merge_choices(Choices of_source, Choices of_target, std::vector<Link>& links);
