// A table gives the same values, or is refused, wherever the seams fall and with or without the
// quick path. The first two bytes choose the options.
#include <cstdlib>

#include "../support/memory_file.hpp"
#include "array/text/text_source.hpp"
#include "cudakit/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cudakit;
  static ThreadPool pool(1);
  static Log log({});
  if (size < 2) return 0;
  const auto chosen = [&](unsigned bit) { return (data[0] >> bit & 1) != 0; };
  VectorInput input{.dtype = type_facts[data[1] % 11].dtype, .skip_nan = chosen(0)};
  if (chosen(1)) input.text.column = chosen(2) ? "2" : "b";
  if (chosen(3)) input.text.header = chosen(4);
  if (chosen(5)) input.text.decimal = ',';
  if (chosen(6)) input.text.thousands = ' ';
  if (data[1] >= 200) input.text.comments = data[1] >= 228;
  if (chosen(7)) input.text.skip_rows = 1;
  const auto read = [&](text::ParserLimits limits, std::size_t chunk) -> std::string {
    try {
      const auto source =
          text::open_text(test::memory_file({data + 2, size - 2}), input, pool, log, limits);
      return test::read_all(*source, chunk);
    } catch (const Error&) {
      return "refused";
    }
  };
  if (read({.slab_bytes = 1 << 16}, 4096) != read({512 + size % 61, 1 + size % 23, false}, 7))
    std::abort();
  return 0;
}
