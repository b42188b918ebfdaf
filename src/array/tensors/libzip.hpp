// libzip, and the callbacks through which it reaches our own files.
#pragma once

#include <zip.h>

#include <exception>
#include <functional>
#include <memory>

#include "base/buffer.hpp"
#include "base/shared_library.hpp"

namespace cudakit {

struct Libzip {
  // Debian long called version 5 of the interface 4.
  SharedLibrary library{CUDAKIT_ZIP_LIBRARY ":libzip.so.5:libzip.so.4", ".npz",
                        "libzip4 or libzip5"};
  CUDAKIT_IMPORT(zip_open_from_source);
  CUDAKIT_IMPORT(zip_close);
  CUDAKIT_IMPORT(zip_discard);
  CUDAKIT_IMPORT(zip_strerror);
  CUDAKIT_IMPORT(zip_error_strerror);
  CUDAKIT_IMPORT(zip_error_fini);
  CUDAKIT_IMPORT(zip_error_to_data);
  CUDAKIT_IMPORT(zip_get_num_entries);
  CUDAKIT_IMPORT(zip_get_archive_comment);
  CUDAKIT_IMPORT(zip_set_archive_comment);
  CUDAKIT_IMPORT(zip_stat_index);
  CUDAKIT_IMPORT(zip_fopen_index);
  CUDAKIT_IMPORT(zip_fread);
  CUDAKIT_IMPORT(zip_fclose);
  CUDAKIT_IMPORT(zip_file_strerror);
  CUDAKIT_IMPORT(zip_file_add);
  CUDAKIT_IMPORT(zip_set_file_compression);
  CUDAKIT_IMPORT(zip_source_function_create);
  CUDAKIT_IMPORT(zip_source_free);
  CUDAKIT_IMPORT(zip_source_seek_compute_offset);
};

const Libzip& libzip();

/// An archive's comment is its only metadata, and goes by this key.
constexpr const char* zip_comment_key = "comment";

/// Bytes for libzip to read and, if there is a `write`, to replace. It must outlive the archive.
class ZipSource {
 public:
  using Read = std::function<void(std::uint64_t offset, std::span<std::uint8_t> into)>;
  using Write = std::function<void(std::uint64_t offset, Bytes bytes)>;
  using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

  ZipSource(std::uint64_t size, Read read, Write write = {})
      : size_(size), read_(std::move(read)), write_(std::move(write)) {}
  ZipSource(const ZipSource&) = delete;
  ZipSource& operator=(const ZipSource&) = delete;
  ~ZipSource() = default;

  /// `name` is for an error.
  Archive open_archive(const std::string& name);
  /// As a member that is not compressed. False if libzip refuses.
  bool add_to(zip_t* archive, const std::string& member);
  /// An exception cannot pass through libzip, so it waits here.
  void rethrow_failure() const;

 private:
  zip_source_t* create();
  zip_int64_t obey(void* data, zip_uint64_t length, zip_source_cmd_t command);

  std::uint64_t size_;
  Read read_;
  Write write_;
  std::uint64_t position_ = 0;
  zip_error_t error_{};
  std::exception_ptr failure_;
};

}  // namespace cudakit
