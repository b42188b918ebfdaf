// libtiff, loaded on first use, working on memory and keeping its messages to itself.
#pragma once

#include <tiffio.h>

#include <string>

#include "base/shared_library.hpp"
#include "image/formats/tiff/directory.hpp"

namespace cudakit::tiff {

/// For one thread. Each call fails if libtiff does.
class Handle {
 public:
  /// To read the image whose directory lies at that offset.
  Handle(Bytes file, std::uint64_t directory_offset);
  /// To compress strips.
  explicit Handle(Dialect dialect);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  template <class... Numbers>
  void set(unsigned tag, Numbers... numbers) {
    check(library().TIFFSetField(tiff_.get(), tag, numbers...) == 1);
  }

  /// Fails unless libtiff takes a whole strip or tile to have that many bytes.
  void expect_segment_size(bool is_tile, std::size_t size);
  void read_segment(bool is_tile, std::size_t index, std::span<std::uint8_t> samples);
  /// It may overwrite the samples.
  Buffer compress_strip(std::size_t index, std::span<std::uint8_t> samples);
  /// What the JPEG strips that it has compressed share.
  std::string jpeg_tables();

 private:
  struct Library {
    SharedLibrary library{CUDAKIT_TIFF_LIBRARY, "TIFF", "libtiff6"};
    CUDAKIT_IMPORT(TIFFOpenOptionsAlloc);
    CUDAKIT_IMPORT(TIFFOpenOptionsFree);
    CUDAKIT_IMPORT(TIFFOpenOptionsSetErrorHandlerExtR);
    CUDAKIT_IMPORT(TIFFOpenOptionsSetWarningHandlerExtR);
    CUDAKIT_IMPORT(TIFFClientOpenExt);
    CUDAKIT_IMPORT(TIFFCleanup);
    CUDAKIT_IMPORT(TIFFSetSubDirectory);
    CUDAKIT_IMPORT(TIFFSetField);
    CUDAKIT_IMPORT(TIFFGetField);
    CUDAKIT_IMPORT(TIFFStripSize64);
    CUDAKIT_IMPORT(TIFFTileSize64);
    CUDAKIT_IMPORT(TIFFReadEncodedStrip);
    CUDAKIT_IMPORT(TIFFReadEncodedTile);
    CUDAKIT_IMPORT(TIFFWriteEncodedStrip);
  };
  struct Callbacks;

  static const Library& library();
  void open(const char* mode);
  void check(bool succeeded) const;

  Bytes input_;
  std::uint64_t position_ = 0;
  std::uint64_t size_ = 0;
  Buffer output_;  ///< Its first `written_` bytes are the strip that is being compressed.
  std::size_t written_ = 0;
  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, library().TIFFCleanup};
};

}  // namespace cudakit::tiff
