// Stands in for the formats that a build lacks a library for, so that their files are refused by
// name.
#include "array/tensors/tensor_file.hpp"
#include "base/errors.hpp"
#include "base/files/compression.hpp"
#include "image/format.hpp"

namespace cudakit {
namespace {

/// Converts to a function of any type.
template <const std::string_view& Format>
struct Refusal {
  template <class Result, class... Arguments>
  using Function = Result (*)(Arguments...);

  template <class Result, class... Arguments>
  constexpr operator Function<Result, Arguments...>() const {
    return [](Arguments...) -> Result { refuse(); };
  }

  [[noreturn]] static void refuse() {
    fail("this cudakit was built without {}, for lack of a library; docs/install.md lists them",
         Format);
  }
};

[[maybe_unused]] bool has_at(Bytes start, std::size_t at,
                             std::initializer_list<std::string_view> choices) {
  return start.size() >= at && std::ranges::any_of(choices, [&](std::string_view choice) {
           return text_of(start).substr(at).starts_with(choice);
         });
}

}  // namespace

#ifdef CUDAKIT_WITHOUT_TIFF
constexpr std::string_view tiff_name = "TIFF";
const ImageFormat tiff_format{
    .name = tiff_name,
    .extensions = {".tif", ".tiff"},
    .holds_alpha = true,
    .recognises =
        [](Bytes start) { return has_at(start, 0, {"II*", "II+", {"MM\0*", 4}, {"MM\0+", 4}}); },
    .parse = Refusal<tiff_name>(),
    .encode = Refusal<tiff_name>()};
#endif

#ifdef CUDAKIT_WITHOUT_WEBP
constexpr std::string_view webp_name = "WebP";
const ImageFormat webp_format{
    .name = webp_name,
    .extensions = {".webp"},
    .holds_alpha = true,
    .recognises =
        [](Bytes start) { return has_at(start, 0, {"RIFF"}) && has_at(start, 8, {"WEBP"}); },
    .parse = Refusal<webp_name>(),
    .encode = Refusal<webp_name>()};
#endif

#ifdef CUDAKIT_WITHOUT_HEIF
constexpr std::string_view heif_name = "HEIC and AVIF";
const ImageFormat heic_format{
    .name = "HEIC",
    .extensions = {".heic", ".heif", ".hif"},
    .recognises = [](Bytes start) { return has_at(start, 4, {"ftyphei", "ftypmif1"}); },
    .parse = Refusal<heif_name>(),
    .encode = nullptr};
const ImageFormat avif_format{
    .name = "AVIF",
    .extensions = {".avif"},
    .recognises = [](Bytes start) { return has_at(start, 4, {"ftypavi"}); },
    .parse = Refusal<heif_name>(),
    .encode = nullptr};
#endif

#ifdef CUDAKIT_WITHOUT_ISAL
constexpr std::string_view gzip_name = "gzip";
const Compressor gzip_compression{gzip_name, ".gz",
                                  [](Bytes start) { return has_at(start, 0, {"\x1f\x8b\x08"}); },
                                  Refusal<gzip_name>(), Refusal<gzip_name>()};

std::unique_ptr<Coder> zlib_decoder() {
  Refusal<gzip_name>::refuse();
}
#endif

#ifdef CUDAKIT_WITHOUT_ZSTD
constexpr std::string_view zstd_name = "zstd";
const Compressor zstd_compression{
    zstd_name, ".zst", [](Bytes start) { return has_at(start, 0, {"\x28\xb5\x2f\xfd"}); },
    Refusal<zstd_name>(), Refusal<zstd_name>()};
#endif

#ifdef CUDAKIT_WITHOUT_ZIP
constexpr std::string_view npz_name = ".npz";

// NOLINTBEGIN(performance-unnecessary-value-param): the real functions keep these.
std::unique_ptr<TensorFile> open_npz(InputFile /*file*/, Log& /*log*/) {
  Refusal<npz_name>::refuse();
}

std::unique_ptr<TensorWriter> create_npz(const VectorOutput& /*output*/,
                                         std::vector<Tensor> /*tensors*/,
                                         const TensorMetadata& /*metadata*/,
                                         std::uint64_t /*memory*/) {
  Refusal<npz_name>::refuse();
}
// NOLINTEND(performance-unnecessary-value-param)
#endif

}  // namespace cudakit
