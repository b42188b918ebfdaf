#include "base/files/file_contents.hpp"

#include <sys/mman.h>

namespace cudakit {

FileContents::FileContents(InputFile& file, bool may_map) {
  constexpr std::size_t worth_mapping = 1 << 20;
  if (const std::size_t size = file.remaining().value_or(0); may_map && size >= worth_mapping) {
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
    if (start != MAP_FAILED) {
      mapping_ = {static_cast<std::uint8_t*>(start), Unmap{size}};
      return;
    }
  }
  copy_ = file.read_rest();
}

void FileContents::Unmap::operator()(std::uint8_t* start) const {
  munmap(start, size);
}

}  // namespace cudakit
