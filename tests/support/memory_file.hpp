#pragma once

#include <sys/mman.h>

#include "array/io/source.hpp"
#include "base/files/output_file.hpp"

namespace cudakit::test {

inline InputFile memory_file(Bytes contents) {
  Descriptor file(memfd_create("test", 0));
  write_all(file.get(), contents, "memory");
  lseek(file.get(), 0, SEEK_SET);
  return {"memory", std::move(file)};
}

/// Its shape, its elements' bytes and its gaps, to compare with another's.
inline std::string read_all(Source& source, std::size_t chunk) {
  const std::size_t size = size_of(source.outline().dtype);
  const Buffer values(chunk * size);
  std::string bytes;
  std::string gaps;
  std::uint64_t n = 0;
  for (std::size_t count = chunk; count == chunk; n += count) {
    count = source.read(n, chunk, values.data());
    bytes += text_of(values.span().first(count * size));
    for (const std::size_t gap : source.take_gaps()) gaps += " " + std::to_string(n + gap);
  }
  return format_shape(source.outline().closed(n)) + bytes + gaps;
}

}  // namespace cudakit::test
