// What cudakit and its agent say to each other over a socket. The agent runs in the process that
// has the GPU, and only does as it is told: every choice and verdict is cudakit's.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace cudakit::sweep {

/// Of a block or a grid.
using Sides = std::array<std::uint64_t, 3>;

struct LaunchShape {
  Sides grid{};
  Sides block{};
  std::uint64_t shared_bytes = 0;  ///< Dynamic.
  auto operator<=>(const LaunchShape&) const = default;
};

/// One with no block launches nothing.
struct Launch {
  LaunchShape shape{};
  std::vector<std::string> arguments{};  ///< The bytes of each.
  std::uint64_t kernel = 0;              ///< As `load` numbered it; 0 for a program's.
  auto fields() { return std::tie(shape, arguments, kernel); }
};

namespace agent {

/// The name of cudakit's socket, in the abstract namespace.
constexpr const char* socket_variable = "CUDAKIT_AGENT_SOCKET";
/// What time() first gives, in seconds.
constexpr const char* start_variable = "CUDAKIT_AGENT_START";
/// The agent's path. A cudakit that is started with this only hosts the agent, for bare kernels.
constexpr const char* host_variable = "CUDAKIT_AGENT_HOST";

/// The kernel's first launch of that shape, or of any if it has no block, after `skipped` launches.
struct WantedLaunch {
  std::string symbol{};
  std::uint64_t skipped = 0;
  LaunchShape shape{};
  auto fields() { return std::tie(symbol, skipped, shape); }
};

/// What a process is told when it connects.
struct Plan {
  std::vector<std::string> cupti_paths{};
  bool is_profile = false;
  bool wants_copies = false;
  std::vector<WantedLaunch> wanted{};
  auto fields() { return std::tie(cupti_paths, is_profile, wants_copies, wanted); }
};

struct NewKernel {
  std::string symbol{};
  std::string caller{};  ///< The file name of the library that launched it.
  LaunchShape shape{};
  bool is_captured = false;  ///< It went into a graph.
  auto fields() { return std::tie(symbol, caller, shape, is_captured); }
};

struct TimedLaunch {
  LaunchShape shape{};
  bool in_graph = false;
  std::uint64_t skipped = 0;      ///< The kernel's launches before it, in its process.
  std::uint64_t nanoseconds = 0;  ///< 0 if it never ended.
};

struct HeldKernel {
  std::string symbol{};
  std::uint64_t skipped = 0;
  Launch launch{};
  std::vector<std::uint64_t>
      return_addresses{};  ///< Those in the executable, as its file has them.
  auto fields() { return std::tie(symbol, skipped, launch, return_addresses); }
};

/// Memory that a kernel could change. The guard zones lie on either side of it.
struct Region {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::uint64_t front_guard = 0;
  std::uint64_t back_guard = 0;
  std::string name{};  ///< Of a __device__ variable.
  auto fields() { return std::tie(address, bytes, front_guard, back_guard, name); }
};

/// The same for the same bytes.
struct Fingerprint {
  std::uint64_t front_guard = 0;
  std::uint64_t contents = 0;
  std::uint64_t back_guard = 0;
  bool operator==(const Fingerprint&) const = default;
};

/// Patterns of eight bytes, which a region's parts get in place of their own values.
struct Blank {
  bool contents = false;
  bool guards = false;
  std::uint64_t pattern = 0;
};

struct Resources {
  int registers = 0;
  int static_shared_bytes = 0;
  int most_threads = 0;
  int resident_blocks = 0;
};

/// Each with what follows it and, for an order, its answer.
enum class Message : std::uint64_t {
  // The agent's notices.
  trouble,       ///< Why no sweep can be made there.
  new_kernel,    ///< NewKernel.
  times,         ///< A symbol, and TimedLaunches of it.
  copy,          ///< Bytes that the program copied to the host.
  managed_copy,  ///< The bytes of managed memory that the program has done with.
  busy,          ///< Nothing. It is sent now and then while kernels are launched.
  held,          ///< HeldKernel. The process takes orders until it is told to go on.
  // Orders.
  plan,       ///< Plan. There is no answer.
  load,       ///< A cubin or PTX, and a symbol: the kernel's number.
  variable,   ///< A kernel's number, and a symbol: its address.
  allocate,   ///< A Region with no address: its address.
  write,      ///< An address, and bytes.
  survey,     ///< Addresses at which to cut regions in two: the Regions. A copy of them is kept.
  resources,  ///< Launch: Resources.
  run,    ///< Launch, and a word for shared memory: Fingerprints. The memory is restored before it.
  time,   ///< Launch: milliseconds. The memory is restored before it.
  read,   ///< A region's number, whether to read its copy, an offset and a count: the bytes.
  blank,  ///< A region's number, and how to restore it from now on: a Blank.
  go_on,  ///< Nothing. The memory is restored, and what `allocate` gave is freed.
  undo,   ///< As go_on, and what launches have changed is restored again after the program's own.
  // Answers.
  done,
  refused,  ///< Why CUDA would not do it.
  lost,     ///< Why the process can be trusted no more.
};

struct Header {
  Message message;
  std::uint64_t bytes;
};

/// Calls `move(bytes, count)` for each part of a value, so it both encodes and decodes.
template <class T, class Move>
void for_each_part(T& value, const Move& move) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    move(&value, sizeof value);
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... field) { (for_each_part(field, move), ...); }, value.fields());
  } else {
    std::uint64_t size = value.size();
    move(&size, sizeof size);
    value.resize(size);
    if constexpr (std::is_same_v<T, std::string>) {
      move(value.data(), size);
    } else {
      for (auto& element : value) for_each_part(element, move);
    }
  }
}

template <class... Values>
std::string encode(Values... values) {
  std::string bytes;
  [[maybe_unused]] const auto append = [&](const void* part, std::size_t count) {
    bytes.append(static_cast<const char*>(part), count);
  };
  (for_each_part(values, append), ...);
  return bytes;
}

template <class... Values>
std::tuple<Values...> decode(std::string_view bytes) {
  std::tuple<Values...> values;
  const auto take = [&](void* part, std::size_t count) {
    bytes.remove_prefix(bytes.copy(static_cast<char*>(part), count));
  };
  std::apply([&](auto&... value) { (for_each_part(value, take), ...); }, values);
  return values;
}

/// False if the other end has gone.
inline bool send_message(int socket, Message message, std::string_view payload = "") {
  const std::string header = encode(Header{message, payload.size()});
  for (std::string_view rest : {std::string_view(header), payload}) {
    while (!rest.empty()) {
      const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return false;
      rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
    }
  }
  return true;
}

inline sockaddr_un address_of(std::string_view name) {
  sockaddr_un address{AF_UNIX, {}};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return address;
}

/// An abstract socket has no permissions, so each end asks who the other is.
inline bool is_same_user(int socket, uid_t user) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == user;
}

}  // namespace agent
}  // namespace cudakit::sweep
