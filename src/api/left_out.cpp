// Stands in for the formats that a build lacks a library for, so that their files are refused by
// name.
#include "array/tensors/tensor_file.hpp"
#include "base/errors.hpp"
#include "base/files/compression.hpp"
#include "image/formats/optional_formats.hpp"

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

}  // namespace

#ifdef CUDAKIT_WITHOUT_TIFF
constexpr std::string_view tiff_name = known_of_tiff.name;
constinit const ImageFormat tiff_format =
    completed(known_of_tiff, is_tiff, Refusal<tiff_name>(), Refusal<tiff_name>());
#endif

#ifdef CUDAKIT_WITHOUT_WEBP
constexpr std::string_view webp_name = known_of_webp.name;
constinit const ImageFormat webp_format =
    completed(known_of_webp, is_webp, Refusal<webp_name>(), Refusal<webp_name>());
#endif

#ifdef CUDAKIT_WITHOUT_HEIF
constexpr std::string_view heif_name = "HEIC and AVIF";

/// The real formats read the list of brands. For a refusal, any such file will do.
static bool has_brands(Bytes start) {
  return start.size() >= 8 && text_of(start.subspan(4, 4)) == "ftyp" &&
         text_of(start).substr(0, 64).find("mif1") != std::string_view::npos;
}

constinit const ImageFormat heic_format =
    completed(known_of_heic, has_brands, Refusal<heif_name>());
constinit const ImageFormat avif_format =
    completed(known_of_avif, has_brands, Refusal<heif_name>());
#endif

#ifdef CUDAKIT_WITHOUT_ISAL
constexpr std::string_view gzip_name = "gzip";
const Compressor gzip_compression{gzip_name, ".gz", starts_as_gzip, Refusal<gzip_name>(),
                                  Refusal<gzip_name>()};

std::unique_ptr<Coder> zlib_decoder() {
  Refusal<gzip_name>::refuse();
}
#endif

#ifdef CUDAKIT_WITHOUT_ZSTD
constexpr std::string_view zstd_name = "zstd";
const Compressor zstd_compression{zstd_name, ".zst", starts_as_zstd, Refusal<zstd_name>(),
                                  Refusal<zstd_name>()};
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
