// The plain scalar versions behind --verify. They share no arithmetic with the fast paths.
#pragma once

#include <string>

#include "base/thread_pool.hpp"
#include "core/backend.hpp"

namespace cudakit {

/// Describes the first wrong element of `job.out`; empty if there is none.
std::string find_mismatch(const ElementwiseJob& job, ThreadPool& pool);

struct ReferenceTotals {
  double sum = 0;
  double mean = 0;
  double min = 0;
  double max = 0;
  double sum_of_magnitudes = 0;
};

ReferenceTotals reference_totals(const ReduceJob& job, ThreadPool& pool);

/// Equal bits, or both NaN.
bool same_value(double a, double b);

}  // namespace cudakit
