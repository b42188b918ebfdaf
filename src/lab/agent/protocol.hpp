// What cudakit and its agent in a user's program say to each other, over a socket. The agent only
// does as it is told: every choice and verdict is cudakit's.
#pragma once

#include <cstdint>

namespace cudakit::lab::agent {

/// The socket's descriptor.
constexpr const char* socket_variable = "CUDAKIT_AGENT_SOCKET";
/// What time() first gives, in seconds.
constexpr const char* start_variable = "CUDAKIT_AGENT_START";
/// In place of the socket, for compute-sanitizer: a Geometry's eight numbers, and a kernel's
/// symbol. The kernel's first launch is made so, `launched_once` is printed, and the program ends.
constexpr const char* once_variable = "CUDAKIT_AGENT_ONCE";
constexpr const char* launched_once = "cudakit: launched once";

struct Geometry {
  std::uint64_t grid[3];
  std::uint64_t block[3];
  std::uint64_t shared_bytes;  ///< Dynamic.
  std::uint64_t told_in;  ///< Unless 0, the argument, from 1, that is an integer and gets block[0].
};

enum class News : std::uint64_t {
  held,      ///< A kernel's first launch. The program waits until it is told to go on.
  in_graph,  ///< One that is being captured into a graph, and cannot be held.
  busy,      ///< Now and then: it is still launching the kernels that it has told of.
};

/// The kernel's symbol follows it.
struct Notice {
  News news;
  Geometry geometry;
  std::uint64_t return_address;  ///< At the <<<>>>, as the executable has it; 0 if there is none.
  std::uint64_t symbol_bytes;
};

/// Memory that a kernel could change: an allocation or a __device__ variable.
struct Region {
  std::uint64_t address;
  std::uint64_t bytes;
  std::uint64_t guard_bytes;  ///< After its end. The program does not know of them.
  char name[64];              ///< Of a variable.
};

/// The same for the same bytes.
struct Fingerprint {
  std::uint64_t contents;
  std::uint64_t guard;
};

struct Resources {
  std::uint64_t registers;
  std::uint64_t static_shared_bytes;
  std::uint64_t most_threads;
  std::uint64_t resident_blocks;
};

/// Each with its answer.
enum class Order : std::uint64_t {
  survey,     ///< Keeps a copy of the memory: a Region for each.
  argument,   ///< `count` bytes of argument `index`.
  resources,  ///< Resources.
  // `count`, unless it is 0, is a word to fill shared memory with.
  run,        ///< Restores the memory, and launches unless the block is empty: Fingerprints.
  time,       ///< Likewise: a double of milliseconds.
  read,       ///< `count` bytes of region `index`, from `offset`.
  read_copy,  ///< The same, as the program had them.
  blank,      ///< Unless `count` is 0, region `index` is restored to bytes of `offset` from now on.
  go_on,      ///< Restores the memory, and lets the program have its launch.
};

struct Request {
  Order order;
  Geometry geometry;
  std::uint64_t index;
  std::uint64_t offset;
  std::uint64_t count;
};

enum class Status : std::uint64_t {
  done,
  refused,  ///< CUDA would not make the launch.
  lost,     ///< The process can be trusted no more.
};

/// The answer follows it, or else why there is none.
struct Reply {
  Status status;
  std::uint64_t bytes;
};

}  // namespace cudakit::lab::agent
