// A file of tensors is refused, or each of its arrays has as many elements as its outline says.
#include <cstdlib>

#include "../support/memory_file.hpp"
#include "array/tensors/tensor_file.hpp"
#include "cudakit/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace cudakit;
  static Log log({});
  InputFile input = test::memory_file({data, size});
  const std::unique_ptr<TensorFile> file = size > 0 && data[0] == 'P'
                                               ? open_npz(std::move(input), log)
                                               : open_safetensors(std::move(input));
  for (const std::string& name : file->select({})) {
    const Outline outline = file->outline_of(name);
    if (read_to_the_end(*file->open(name)) != outline.size()) std::abort();
  }
  return 0;
} catch (const cudakit::Error&) {
  return 0;
}
