#include "array/write.hpp"

#include <algorithm>

#include "array/npy_header.hpp"
#include "base/text.hpp"

namespace cudakit {
namespace {

constexpr std::size_t longest_unabridged = 20;
constexpr std::size_t preview_ends = 3;

struct TextLayout {
  std::size_t columns = 1;
  char separator = ' ';
};

std::string format_range(const Array& array, std::size_t first, std::size_t count,
                         TextLayout layout) {
  std::string text;
  with_type(array.dtype, [&]<class T>(T) {
    for (std::size_t i = first; i < first + count; ++i) {
      text += format_number(array.values.as<T>()[i]);
      text += (i + 1) % layout.columns == 0 ? '\n' : layout.separator;
    }
  });
  return text;
}

void write_text(const Array& array, const VectorOutput& output, OutputFile& file,
                ThreadPool& pool) {
  const std::size_t n = array.size();
  if (output.preview && n > longest_unabridged) {
    file.write(bytes_of(fmt::format("{}... {} more\n{}", format_range(array, 0, preview_ends, {}),
                                    n - 2 * preview_ends,
                                    format_range(array, n - preview_ends, preview_ends, {}))));
    return;
  }
  TextLayout layout;
  if (array.shape.size() > 1) layout.columns = array.shape.back();
  if (extension_of(output.path) == ".csv") layout.separator = ',';
  if (extension_of(output.path) == ".tsv") layout.separator = '\t';

  constexpr std::size_t grain = 1 << 16;
  const std::size_t round = grain * pool.threads();
  for (std::size_t start = 0; start < n; start += round) {
    std::vector<std::string> parts(pool.threads());
    pool.for_ranges(std::min(round, n - start), grain, [&](std::size_t first, std::size_t count) {
      parts[first / grain] = format_range(array, start + first, count, layout);
    });
    for (const std::string& part : parts) file.write(bytes_of(part));
  }
}

}  // namespace

void write_array(const Array& array, const VectorOutput& output, OutputFile& file,
                 ThreadPool& pool) {
  const VectorFormat format = output.format.value_or(format_named_by_extension(output.path));
  if (format == VectorFormat::text) {
    write_text(array, output, file, pool);
    return;
  }
  if (format == VectorFormat::npy)
    file.write(bytes_of(format_npy_header(array.dtype, array.shape)));
  file.write(array.values.span());
}

}  // namespace cudakit
