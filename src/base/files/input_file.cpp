#include "base/files/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/threads/machine.hpp"
#include "base/threads/thread_pool.hpp"

namespace cudakit {

namespace {

constexpr std::size_t read_share = 256 << 10;

Descriptor open_for_reading(const std::string& path) {
  Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_system(path == "-" ? "stdin" : path, "open");
  return file;
}

/// Calls read_some(done) until `size` bytes are in, or it finds the end.
template <class ReadSome>
std::size_t read_fully(std::size_t done, std::size_t size, const std::string& name,
                       const ReadSome& read_some) {
  while (done < size) {
    const ssize_t count = read_some(done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_system(name, "read");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : InputFile(path == "-" ? "stdin" : path, open_for_reading(path)) {}

InputFile::InputFile(std::string name, Descriptor file)
    : name_(std::move(name)), file_(std::move(file)) {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0) fail_system(name_, "open");
  if (S_ISDIR(status.st_mode)) fail_system(name_, "read", EISDIR);
  // A longer pipe wakes both ends less often. Where it is refused, the old one still works.
  if (S_ISFIFO(status.st_mode)) fcntl(file_.get(), F_SETPIPE_SZ, 1 << 20);
  if (S_ISREG(status.st_mode)) {
    const off_t position = lseek(file_.get(), 0, SEEK_CUR);
    position_ = static_cast<std::uint64_t>(position);
    remaining_ = static_cast<std::uint64_t>(std::max<off_t>(status.st_size - position, 0));
  }
}

InputFile::InputFile(std::string name, Producer producer)
    : name_(std::move(name)), producer_(std::move(producer)) {}

InputFile InputFile::part(std::string name, std::uint64_t distance, std::uint64_t size) const {
  InputFile part(std::move(name), Descriptor(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)));
  part.position_ = position_ + distance;
  part.remaining_ = size;
  return part;
}

std::size_t InputFile::read(std::span<std::uint8_t> into) {
  return read(into, [](Bytes) {});
}

std::size_t InputFile::read(std::span<std::uint8_t> into, void (*inspect)(Bytes)) {
  std::size_t done = peeked_.copy(reinterpret_cast<char*>(into.data()), into.size());
  peeked_.erase(0, done);
  inspect(into.first(done));
  const std::size_t known = std::min<std::uint64_t>(into.size(), remaining_.value_or(0));
  if (pool_ != nullptr && known > done + read_share) {
    read_in_shares(position_ + done, into.first(known).subspan(done), inspect);
    done = known;
  }
  // A terminal gives its end only once.
  if (!ended_) {
    const std::size_t inspected = done;
    done = read_fully(done, into.size(), name_, [&](std::size_t at) {
      if (producer_) return static_cast<ssize_t>(producer_(into.subspan(at)));
      return ::read(file_.get(), &into[at], into.size() - at);
    });
    ended_ = done < into.size();
    inspect(into.first(done).subspan(inspected));
  }
  position_ += done;
  if (remaining_) *remaining_ -= std::min<std::uint64_t>(done, *remaining_);
  return done;
}

void InputFile::read_in_shares(std::uint64_t position, std::span<std::uint8_t> into,
                               void (*inspect)(Bytes)) const {
  pool_->for_ranges(into.size(), read_share, [&](std::size_t first, std::size_t count) {
    if (read_at(file_.get(), position + first, into.subspan(first, count), name_) < count)
      fail("{}: cannot read: it shrank meanwhile", name_);
    inspect(into.subspan(first, count));
  });
  if (lseek(file_.get(), static_cast<off_t>(position + into.size()), SEEK_SET) < 0)
    fail_system(name_, "read");
}

std::size_t InputFile::read_ahead(std::uint64_t distance, std::span<std::uint8_t> into) const {
  return read_at(file_.get(), position_ + distance, into, name_);
}

std::size_t read_at(int fd, std::uint64_t offset, std::span<std::uint8_t> into,
                    const std::string& name) {
  return read_fully(0, into.size(), name, [&](std::size_t at) {
    return pread(fd, &into[at], into.size() - at, static_cast<off_t>(offset + at));
  });
}

Bytes InputFile::peek(std::size_t size) {
  const Buffer start(size);
  const std::size_t found = read(start.span());
  peeked_.insert(0, text_of(start.span().first(found)));
  position_ -= found;
  if (remaining_) *remaining_ += found;
  return bytes_of(peeked_).first(found);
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

Buffer InputFile::read_at_most(std::size_t limit) {
  Buffer contents(limit + 1);
  contents.resize(read(contents.span()));
  if (contents.size() > limit) fail("{}: it is over the limit of {} MiB", name_, limit >> 20);
  return contents;
}

std::optional<FileIdentity> identify_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

}  // namespace cudakit
