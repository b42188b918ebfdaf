#include "base/files/spool.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/files/output_file.hpp"
#include "base/files/temporaries.hpp"

namespace cudakit {

Spool::Spool() : name_(fmt::format("a temporary file in {} ($TMPDIR)", temporary_root())) {
  std::string path = temporary_root() + "/cudakit-XXXXXX";
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file_) fail_system(name_, "create");
  unlink(path.c_str());
}

void Spool::write(Bytes bytes) {
  write_all(file_.get(), bytes, name_);
}

void Spool::read(std::uint64_t offset, std::span<std::uint8_t> into) const {
  if (read_at(file_.get(), offset, into, name_) < into.size()) fail_system(name_, "read", EIO);
}

InputFile Spool::read_back(const std::string& name) && {
  lseek(file_.get(), 0, SEEK_SET);
  return {name, std::move(file_)};
}

InputFile spooled(InputFile& pipe, std::uint64_t size) {
  Spool copy;
  const Buffer block(1 << 20);
  while (const std::size_t count =
             pipe.read(block.span().first(std::min<std::uint64_t>(size, block.size())))) {
    copy.write(block.span().first(count));
    size -= count;
  }
  return std::move(copy).read_back(pipe.name());
}

}  // namespace cudakit
