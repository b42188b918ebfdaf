#include "base/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/machine.hpp"

namespace cudakit {

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "stdin" : path),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) fail_system(name_, "open");
  if (S_ISDIR(status.st_mode)) fail_system(name_, "read", EISDIR);
  if (S_ISREG(status.st_mode)) {
    const off_t position = path == "-" ? lseek(file_.get(), 0, SEEK_CUR) : 0;
    remaining_ = static_cast<std::uint64_t>(std::max<off_t>(status.st_size - position, 0));
  }
}

std::size_t InputFile::read(std::span<std::uint8_t> into) {
  std::size_t done = peeked_.copy(reinterpret_cast<char*>(into.data()), into.size());
  peeked_.erase(0, done);
  while (done < into.size()) {
    const ssize_t count = ::read(file_.get(), into.data() + done, into.size() - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_system(name_, "read");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  if (remaining_) *remaining_ -= std::min<std::uint64_t>(done, *remaining_);
  return done;
}

Bytes InputFile::peek(std::size_t size) {
  const Buffer start(size);
  peeked_ = text_of(start.span().first(read(start.span())));
  if (remaining_) *remaining_ += peeked_.size();
  return bytes_of(peeked_);
}

Buffer InputFile::read_rest() {
  constexpr std::size_t first_guess = 1 << 16;
  Buffer contents;
  std::size_t done = 0;
  // One byte more than expected shows that the end was reached.
  for (std::size_t room = remaining_.value_or(first_guess) + 1; done == contents.size();
       room = 2 * room + first_guess) {
    require_memory(static_cast<double>(room + done), name_);
    contents.resize(room);
    done += read(contents.span().subspan(done));
  }
  contents.resize(done);
  return contents;
}

std::optional<FileIdentity> identify_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

}  // namespace cudakit
