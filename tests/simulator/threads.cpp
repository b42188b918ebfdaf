// A block's threads take turns on fibers. One fiber runs thread after thread until it meets a
// barrier, so a kernel with none is a plain loop.
#include "threads.hpp"

#include <ucontext.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <deque>
#include <map>
#include <utility>
#include <vector>

namespace simulator {

Index thread_index, block_index, block_sides, grid_sides;
alignas(16) char shared_memory[4 * most_shared_bytes];
std::uint64_t clock_ns = 1;

namespace {

using Place = std::array<void*, 5>;

struct Fiber {
  std::vector<char> stack = std::vector<char>(1 << 16);
  Place place{};
  Index thread{};
  bool has_started = false;
  bool is_idle = true;
  bool waits_for_the_block = false;
};

std::deque<Fiber> fibers;
Fiber* running = nullptr;
Place scheduler;
const std::function<void()>* body = nullptr;
unsigned next_thread = 0;
unsigned warp_end = 0;
std::size_t shared_end = 0;
std::map<int, std::size_t> shared_places;
sigjmp_buf on_fault;

// swapcontext() would make a system call at every barrier.
[[gnu::noinline]] void jump(Place& to) {
  __builtin_longjmp(to.data(), 1);
}

[[gnu::noinline]] void switch_to(Place& from, Place& to) {
  if (__builtin_setjmp(from.data()) == 0) jump(to);
}

unsigned block_threads() {
  return block_sides.x * block_sides.y * block_sides.z;
}

Index index_of(unsigned k, Index sides) {
  return {k % sides.x, k / sides.x % sides.y, k / sides.x / sides.y};
}

[[noreturn]] void work() {
  while (true) {
    while (next_thread < warp_end) {
      thread_index = index_of(next_thread++, block_sides);
      (*body)();
    }
    running->is_idle = true;
    switch_to(running->place, scheduler);
  }
}

[[gnu::noinline]] void start(Fiber& fiber) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {fiber.stack.data(), 0, fiber.stack.size()};
  makecontext(&context, work, 0);
  if (__builtin_setjmp(scheduler.data()) == 0) setcontext(&context);
}

[[gnu::noinline]] void resume(Fiber& fiber) {
  running = &fiber;
  thread_index = fiber.thread;
  fiber.is_idle = false;
  std::exchange(fiber.has_started, true) ? switch_to(scheduler, fiber.place) : start(fiber);
}

/// Returns whether any of the warp's fibers is still waiting.
bool run_warp(std::size_t first, std::size_t end, bool passes_the_barrier) {
  bool waits = false;
  for (bool has_moved = true; std::exchange(has_moved, false); passes_the_barrier = false) {
    waits = false;
    for (std::size_t k = first; k < end; ++k) {
      if (fibers[k].is_idle) continue;
      waits = true;
      if (fibers[k].waits_for_the_block && !passes_the_barrier) continue;
      resume(fibers[k]);
      has_moved = true;
    }
  }
  return waits;
}

void run_block() {
  std::vector<std::size_t> starts{0};
  for (next_thread = 0; next_thread < block_threads();) {
    warp_end = std::min(next_thread + 32, block_threads());
    std::size_t used = starts.back();
    while (next_thread < warp_end) {
      resume(used < fibers.size() ? fibers[used] : fibers.emplace_back());
      if (!fibers[used].is_idle) ++used;
    }
    run_warp(starts.back(), used, false);
    starts.push_back(used);
  }
  for (bool any = true; std::exchange(any, false);) {
    for (std::size_t k = 1; k < starts.size(); ++k) any |= run_warp(starts[k - 1], starts[k], true);
  }
  clock_ns += 200 + block_threads();
}

}  // namespace

void barrier(bool is_for_the_block) {
  running->waits_for_the_block = is_for_the_block;
  ++clock_ns;
  running->thread = thread_index;
  switch_to(running->place, scheduler);
}

void* static_shared(int nth, std::size_t bytes) {
  const auto [place, is_new] = shared_places.try_emplace(nth, (shared_end + 15) / 16 * 16);
  if (is_new) shared_end = place->second + bytes;
  return shared_memory + place->second;
}

long long read_clock() {
  return static_cast<long long>(clock_ns += 1000);
}

bool run_grid(Index grid, Index block, std::size_t dynamic_shared,
              const std::function<void()>& thread) {
  grid_sides = grid;
  block_sides = block;
  body = &thread;
  shared_end = dynamic_shared;
  shared_places.clear();
  for (const int fault : {SIGSEGV, SIGILL})
    std::signal(fault, [](int) { siglongjmp(on_fault, 1); });
  const bool has_faulted = sigsetjmp(on_fault, 1) != 0;
  for (unsigned k = 0; !has_faulted && k < grid_sides.x * grid_sides.y * grid_sides.z; ++k) {
    block_index = index_of(k, grid_sides);
    run_block();
  }
  for (const int fault : {SIGSEGV, SIGILL}) std::signal(fault, SIG_DFL);
  return !has_faulted;
}

}  // namespace simulator
