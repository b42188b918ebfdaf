#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace cudakit {

enum class DeviceKind { automatic, cpu, gpu };

struct Device {
  DeviceKind kind = DeviceKind::automatic;
  int index = 0;  ///< Which GPU.
};

/// Threads per block. A `y` makes the block 2-D, which is for images.
struct Block {
  unsigned x = 256;
  std::optional<unsigned> y{};
};

/// A `notice` is no failure, but must be seen even where only errors are shown.
enum class LogLevel { detail, info, warning, notice, error };

/// What an integer result does that its type cannot hold; and a finite float, where its type was
/// asked for. To `wrap` a float makes it infinite.
enum class Overflow { error, wrap, saturate };

enum class HostMemory { pinned, pageable };

struct Progress {
  std::uint64_t done = 0;   ///< Elements; for images, files, whatever came of them.
  std::uint64_t total = 0;  ///< An estimate for text, and 0 for a pipe of unknown length.
  std::uint64_t pixels = 0;
};

/// Keeps the threads, and the GPU's memory and loaded codecs, from one call to the next. The calls
/// that share one take turns.
class Session {
 public:
  Session();
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

 private:
  friend class Run;
  struct State;
  std::unique_ptr<State> state_;
};

/// How to run an operation. The defaults choose everything.
struct Options {
  Device device{};
  std::optional<Block> block{};
  std::optional<std::uint64_t> grid{};  ///< Blocks in a launch.
  std::string kernel{};                 ///< A rung of the ladder; empty for the fastest.
  std::string winners_file{};           ///< From `cudakit sweep --save`: it gives an unset `block`.
  std::optional<bool> verify{};         ///< Unset: check generated input only.
  bool dry_run = false;                 ///< Plan, but compute and write nothing.
  unsigned threads = 0;                 ///< CPU threads; 0 for every core the process may use.
  Overflow overflow = Overflow::error;
  // Vector files go through in chunks, several at once. 0 or unset chooses.
  std::uint64_t chunk_bytes = 0;            ///< Of each array.
  unsigned streams = 0;                     ///< On a GPU.
  std::optional<HostMemory> host_memory{};  ///< Of the buffers that a GPU copies from and to.
  /// The most bytes that a batch holds at once, unless one image needs more; and of vector
  /// input that has to be kept, before the rest goes to $TMPDIR. 0 chooses.
  std::uint64_t memory = 0;
  /// Stops a batch of images early: unfinished files are left alone, and reported as skipped.
  std::stop_token stop{};
  /// Called after each file or chunk, from any thread, one call at a time.
  std::function<void(const Progress&)> progress{};
  /// Receives messages while the operation runs, from any thread, one call at a time.
  std::function<void(LogLevel, std::string_view)> log{};
  Session* session = nullptr;  ///< With none, each call starts and ends its own threads.
};

}  // namespace cudakit
