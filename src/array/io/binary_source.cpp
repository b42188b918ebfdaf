// .npy and raw files: elements as they lie in memory.
#include <algorithm>

#include "array/io/npy_header.hpp"
#include "array/io/source.hpp"
#include "array/promotion.hpp"
#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "base/files/compression.hpp"
#include "base/files/spool.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

constexpr std::size_t most_padding = 4096;

[[noreturn]] void fail_short(const std::string& name, const Outline& outline, std::uint64_t found) {
  fail("{}: the file is cut short: shape {} needs {} bytes of data, and it has {}", name,
       format_shape(outline), outline.size() * size_of(outline.dtype), found);
}

void require_whole_values(const std::string& name, std::uint64_t bytes, DType dtype) {
  if (bytes % size_of(dtype) != 0) {
    fail("{}: {} bytes are not a whole number of {} values; check @dtype", name, bytes,
         name_of(dtype));
  }
}

/// More arrays, or rows that a stale header does not count, would be missing from the result.
void refuse_more_data(const InputFile& file, Bytes rest) {
  if (rest.size() <= most_padding &&
      text_of(rest).find_first_not_of('\0') == std::string_view::npos)
    return;
  fail("{}: {} follows its array; save one array to a .npy file, and several to a .npz",
       file.name(), text_of(rest).starts_with(npy_magic) ? "another array" : "more data");
}

class BinarySource final : public Source {
 public:
  BinarySource(InputFile file, Outline outline, bool big_endian)
      : Source(file.name(), std::move(outline)), file_(std::move(file)), big_endian_(big_endian) {}

  [[nodiscard]] bool is_sequential() const override { return !file_.remaining(); }

  std::size_t read(std::uint64_t first, std::size_t count, std::uint8_t* into) override {
    const std::size_t size = size_of(outline_.dtype);
    if (!outline_.open_ended) count = std::min<std::uint64_t>(count, outline_.size() - first);
    std::span bytes(into, count * size);
    bytes =
        bytes.first(is_sequential() ? file_.read(bytes) : file_.read_ahead(first * size, bytes));
    if (outline_.open_ended) {
      require_whole_values(name_, first * size + bytes.size(), outline_.dtype);
    } else if (bytes.size() < count * size) {
      fail_short(name_, outline_, first * size + bytes.size());
    } else if (is_sequential() && first + count == outline_.size()) {
      refuse_more_data(file_, file_.peek(most_padding + 1));
    }
    if (big_endian_) swap_bytes(bytes, size);
    if (outline_.dtype == DType::boolean) make_booleans(bytes);
    return bytes.size() / size;
  }

 private:
  InputFile file_;
  bool big_endian_;
};

}  // namespace

std::unique_ptr<Source> open_npy(InputFile file) {
  NpyHeader header = read_npy_header(file);
  const std::uint64_t bytes = header.outline.size() * size_of(header.outline.dtype);
  if (header.outline.fortran_order && !file.remaining()) {
    InputFile copy = spooled(file, bytes);
    refuse_more_data(file, file.peek(most_padding + 1));
    file = std::move(copy);
  }
  const std::uint64_t found = file.remaining().value_or(bytes);
  if (found < bytes) fail_short(file.name(), header.outline, found);
  if (found > bytes) {
    const Buffer rest(most_padding + 1);
    refuse_more_data(file, rest.span().first(file.read_ahead(bytes, rest.span())));
  }
  return std::make_unique<BinarySource>(std::move(file), std::move(header.outline),
                                        header.big_endian);
}

std::unique_ptr<Source> open_binary(InputFile file, Outline outline) {
  return std::make_unique<BinarySource>(std::move(file), std::move(outline), false);
}

std::unique_ptr<Source> open_raw(InputFile file, DType dtype) {
  const std::optional<std::uint64_t> bytes = file.remaining();
  require_whole_values(file.name(), bytes.value_or(0), dtype);
  return open_binary(std::move(file), {dtype, {bytes.value_or(0) / size_of(dtype)}, !bytes});
}

VectorFormat format_named_by_extension(std::string_view path) {
  const std::string extension = extension_of(without_compression(path));
  if (extension == ".npy") return VectorFormat::npy;
  if (extension == ".npz") return VectorFormat::npz;
  if (extension == ".safetensors") return VectorFormat::safetensors;
  return extension == ".bin" || extension == ".raw" ? VectorFormat::raw : VectorFormat::text;
}

}  // namespace cudakit
