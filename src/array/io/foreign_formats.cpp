#include "array/io/foreign_formats.hpp"

#include <algorithm>
#include <array>

#include "base/text/text.hpp"

namespace cudakit {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view zip = "PK\x03\x04";

/// Of several with one magic, the first is the most general.
constexpr auto formats = std::to_array<ForeignFormat>({
    {"a gzip file", ".gz .tgz", "\x1f\x8b\x08", 0, "gzip"},
    {"a zstd file", ".zst", "\x28\xb5\x2f\xfd", 0, "zstd"},
    {"an xz file", ".xz", "\xfd\x37zXZ", 0, "xz"},
    {"a bzip2 file", ".bz2", "1AY&SY", 4, "bzip2"},
    {"an LZ4 file", ".lz4", "\x04\x22\x4d\x18", 0, "lz4"},
    {"a zip archive (such as .npz or .xlsx)", ".zip", zip, 0, "", VectorFormat::npz},
    {"a NumPy .npz archive", ".npz", zip, 0, "", VectorFormat::npz},
    {"an Excel workbook", ".xlsx .xlsm .xlsb", zip},
    {"an OpenDocument spreadsheet", ".ods", zip},
    {"a PyTorch file", ".pt .pth", zip},
    {"an Excel workbook", ".xls", "\xd0\xcf\x11\xe0"},
    {"a 7-Zip archive", ".7z", "7z\xbc\xaf"},
    {"a tar archive", ".tar", "ustar", 257},
    {"a Parquet file", ".parquet .pq", "PAR1"},
    {"an Arrow (Feather) file", ".arrow .feather", "ARROW1"},
    {"an ORC file", ".orc", "ORC"},
    {"an Avro file", ".avro", "Obj\x01"},
    {"an HDF5 file", ".h5 .hdf5 .hdf", "\x89HDF"},
    {"a NetCDF file", ".nc", "CDF"},
    {"a MATLAB file", ".mat", "MATLAB "},
    {"a FITS file", ".fits", "SIMPLE  =                    T"},
    {"an SQLite database", ".sqlite .sqlite3 .db", "SQLite format 3"},
    {"a safetensors file", ".safetensors", "\0\0\0\0{\""sv, 4, "", VectorFormat::safetensors},
    {"a GGUF file", ".gguf", "GGUF"},
    {"a Python pickle", ".pkl .pickle", "\x80\x04\x95"},
    {"a Python pickle", "", "\x80\x05\x95"},
    {"an R data file", ".rds .rdata .rda", "RDX"},
    {"a Stata file", ".dta", "<stata_dta>"},
    {"an SPSS file", ".sav", "$FL2"},
    {"a PDF document", ".pdf", "%PDF-"},
    {"a WAV recording", ".wav", "WAVEfmt ", 8},
    {"a PNG image", ".png", "\x89PNG"},
    {"a JPEG image", ".jpg .jpeg", "\xff\xd8\xff\xe0"},
    {"a JPEG image", "", "\xff\xd8\xff\xe1"},
    {"a TIFF image", ".tif .tiff", "II*\0"sv},
    {"a TIFF image", "", "MM\0*"sv},
    {"a GIF image", ".gif", "GIF8"},
    {"a WebP image", ".webp", "WEBPVP8", 8},
    {"a BMP image", ".bmp"},
});

bool is_named_by(const ForeignFormat& format, std::string_view path) {
  const std::string extension = extension_of(path);
  return !extension.empty() && std::ranges::count(split(format.extensions, ' '), extension) > 0;
}

bool starts(const ForeignFormat& format, std::string_view start) {
  if (format.magic.empty() || start.size() < format.magic_at) return false;
  if (!start.substr(format.magic_at).starts_with(format.magic)) return false;
  // A table's header may start with PAR1 too, but has no control characters after it.
  constexpr std::size_t beyond_chance = 10;
  return format.magic.size() >= beyond_chance || std::ranges::any_of(start, [](unsigned char byte) {
           return byte < '\t' || (byte > '\r' && byte < ' ');
         });
}

}  // namespace

const ForeignFormat* foreign_format_of(std::string_view start, std::string_view path) {
  const ForeignFormat* found = nullptr;
  for (const ForeignFormat& format : formats) {
    if (starts(format, start) && (found == nullptr || is_named_by(format, path))) found = &format;
  }
  return found;
}

const ForeignFormat* foreign_format_named_by(std::string_view path) {
  for (const ForeignFormat& format : formats) {
    if (is_named_by(format, path)) return &format;
  }
  return nullptr;
}

}  // namespace cudakit
