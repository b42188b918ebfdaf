// A file of tensors is refused, or each of its arrays has as many elements as its outline says.
#include <cstdlib>

#include "../support/memory_file.hpp"
#include "array/tensors/tensor_file.hpp"
#include "cudakit/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace cudakit;
  static Log log({});
  const auto open = size > 0 && data[0] == 'P' ? open_npz : open_safetensors;
  const std::unique_ptr<TensorFile> file = open(test::memory_file({data, size}), log);
  for (const std::string& name : file->select({})) {
    const Outline outline = file->outline_of(name);
    if (read_to_the_end(*file->open(name)) != outline.size()) std::abort();
  }
  return 0;
} catch (const cudakit::Error&) {
  return 0;
}
