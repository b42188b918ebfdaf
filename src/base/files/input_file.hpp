#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/buffer.hpp"
#include "base/files/descriptor.hpp"

namespace cudakit {

class ThreadPool;

/// A file, pipe or device that is read from its start to its end. "-" is stdin.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(std::string name, Descriptor file);
  /// Fills the start of its argument, and returns how much: 0 only at the end.
  using Producer = std::function<std::size_t(std::span<std::uint8_t>)>;
  /// It reads as a pipe does.
  InputFile(std::string name, Producer producer);

  /// The path as errors give it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return file_.get(); }
  /// The bytes left in a regular file; a pipe does not know.
  [[nodiscard]] std::optional<std::uint64_t> remaining() const { return remaining_; }

  /// From here on, its threads share each long read() of a regular file.
  void read_with(ThreadPool& pool) { pool_ = &pool; }
  /// Returns how much was read: less than asked for only at the end of the file.
  std::size_t read(std::span<std::uint8_t> into);
  /// The same, and shows `inspect` every part, on the thread that has it in its cache.
  std::size_t read(std::span<std::uint8_t> into, void (*inspect)(Bytes));
  Buffer read_rest();
  /// The rest, which is an error if it is longer than `limit`.
  Buffer read_at_most(std::size_t limit);
  /// As read(), from `distance` bytes further on in a regular file, but leaves the position alone.
  /// Threads may call this at once.
  std::size_t read_ahead(std::uint64_t distance, std::span<std::uint8_t> into) const;
  /// The `size` bytes from `distance` further on in a regular file, for read_ahead() alone.
  [[nodiscard]] InputFile part(std::string name, std::uint64_t distance, std::uint64_t size) const;
  /// The next bytes, which are still to be read.
  Bytes peek(std::size_t size);

 private:
  void read_in_shares(std::uint64_t position, std::span<std::uint8_t> into,
                      void (*inspect)(Bytes)) const;

  std::string name_;
  Descriptor file_;
  Producer producer_;
  ThreadPool* pool_ = nullptr;
  std::optional<std::uint64_t> remaining_;
  std::uint64_t position_ = 0;
  std::string peeked_;
  bool ended_ = false;
};

/// As InputFile::read_ahead(), from the start of any regular file.
std::size_t read_at(int fd, std::uint64_t offset, std::span<std::uint8_t> into,
                    const std::string& name);

/// The same for every spelling of a file's name, and every link to it.
struct FileIdentity {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  auto operator<=>(const FileIdentity&) const = default;
};

/// Nothing unless `path` leads to a regular file.
std::optional<FileIdentity> identify_file(const std::string& path);

}  // namespace cudakit
