#pragma once

#include "core/host_device.hpp"

namespace cudakit {

/// A prefix sum of any length, by one team: calls store(i, the sum of the values before i, value i)
/// for every i below `count`, and returns the sum of all. A thread takes `Run` neighbours at a
/// time.
template <unsigned Run, class Team, class Load, class Store>
CUDAKIT_HOST_DEVICE unsigned prefix_sums(const Team& team, unsigned count, Load load, Store store) {
  struct Values {
    unsigned of[Run];
  };
  typename Team::template Private<Values> values;
  typename Team::template Private<unsigned> sums;
  unsigned total = 0;
  for (unsigned first = 0; first < count; first += Team::size * Run) {
    team.each([&](unsigned thread) {
      sums[thread] = 0;
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < Run; ++k) {
        const unsigned i = first + thread * Run + k;
        sums[thread] += values[thread].of[k] = i < count ? load(i) : 0;
      }
    });
    const unsigned added = team.scan(sums);
    team.each([&](unsigned thread) {
      unsigned before = total + sums[thread];
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < Run; ++k) {
        const unsigned i = first + thread * Run + k;
        if (i < count) store(i, before, values[thread].of[k]);
        before += values[thread].of[k];
      }
    });
    total += added;
  }
  return total;
}

}  // namespace cudakit
