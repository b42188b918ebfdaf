#pragma once

#include <cstdint>
#include <functional>

#include "simulator.hpp"

namespace simulator {

constexpr int most_shared_bytes = 48 << 10;

/// A block takes 200 ns to start, and a thread 1 ns to start and 1 ns at each barrier.
extern std::uint64_t clock_ns;

/// Runs `thread` for each thread of the grid. False if one faulted.
bool run_grid(Index grid, Index block, std::size_t dynamic_shared,
              const std::function<void()>& thread);

}  // namespace simulator
