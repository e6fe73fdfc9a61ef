// A network's layer. Unlike BLAS, it adds in one order, whatever the thread count and the other rows.
#pragma once

#include <cstddef>
#include <vector>

// rows x nodes, from `inputs` (rows x width) and `weights` (nodes x width).
std::vector<double> weighted_sums(const double* inputs, size_t rows, const double* weights, size_t nodes, size_t width);
