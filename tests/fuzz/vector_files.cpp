#include "array/npy_header.hpp"
#include "array/text/table.hpp"
#include "cudakit/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace cudakit;
  static ThreadPool pool(1);
  if (size == 0) return 0;
  const Bytes file{data + 1, size - 1};  // The first byte chooses the options.
  const auto chosen = [&](unsigned bit) { return (data[0] >> bit & 1) != 0; };
  if (chosen(7)) parse_npy_header(text_of(file), "fuzz");
  VectorInput input{.skip_nan = chosen(0)};
  if (chosen(1)) input.text.column = chosen(2) ? "2" : "b";
  if (chosen(3)) input.text.header = chosen(4);
  if (chosen(5)) input.text.decimal = ',';
  if (chosen(6)) input.text.thousands = ' ';
  text::read_table(file, input, pool);
  return 0;
} catch (const cudakit::Error&) {
  return 0;
}
