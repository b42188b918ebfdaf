#include "array/tensors/libzip.hpp"

#include <algorithm>
#include <ctime>

#include "base/errors.hpp"

namespace cudakit {

const Libzip& libzip() {
  static const Libzip library;
  return library;
}

zip_source_t* ZipSource::create() {
  const auto callback = [](void* state, void* data, zip_uint64_t length,
                           zip_source_cmd_t command) -> zip_int64_t {
    auto& source = *static_cast<ZipSource*>(state);
    try {
      return source.obey(data, length, command);
    } catch (...) {
      source.failure_ = std::current_exception();
      source.error_.zip_err = ZIP_ER_INTERNAL;
      return -1;
    }
  };
  zip_source_t* source = libzip().zip_source_function_create(callback, this, nullptr);
  if (source == nullptr) throw std::bad_alloc();
  return source;
}

zip_int64_t ZipSource::obey(void* data, zip_uint64_t length, zip_source_cmd_t command) {
  auto* bytes = static_cast<std::uint8_t*>(data);
  switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return write_ ? ZIP_SOURCE_SUPPORTS_WRITABLE : ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_ERROR: return libzip().zip_error_to_data(&error_, data, length);
    case ZIP_SOURCE_OPEN:
    case ZIP_SOURCE_BEGIN_WRITE: position_ = 0; return 0;
    case ZIP_SOURCE_TELL:
    case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(position_);
    case ZIP_SOURCE_STAT: {
      auto& status = *static_cast<zip_stat_t*>(data);
      status.size = size_;
      // A fixed date, so that the same arrays give the same file. A zip's dates are in local time.
      std::tm date{};
      date.tm_year = 2000 - 1900;
      date.tm_mday = 2;
      date.tm_isdst = -1;
      status.mtime = std::mktime(&date);
      status.valid |= ZIP_STAT_SIZE | ZIP_STAT_MTIME;
      return sizeof status;
    }
    case ZIP_SOURCE_SEEK:
    case ZIP_SOURCE_SEEK_WRITE: {
      const zip_int64_t to =
          libzip().zip_source_seek_compute_offset(position_, size_, data, length, &error_);
      if (to < 0) return -1;
      position_ = static_cast<std::uint64_t>(to);
      return 0;
    }
    case ZIP_SOURCE_READ:
      length = std::min(length, size_ - position_);
      read_(position_, {bytes, length});
      break;
    case ZIP_SOURCE_WRITE: write_(position_, {bytes, length}); break;
    default: return 0;
  }
  position_ += length;
  size_ = std::max(size_, position_);
  return static_cast<zip_int64_t>(length);
}

ZipSource::Archive ZipSource::open_archive(const std::string& name) {
  zip_source_t* source = create();
  zip_error_t error{};
  Archive archive(libzip().zip_open_from_source(source, write_ ? ZIP_TRUNCATE : ZIP_RDONLY, &error),
                  libzip().zip_discard);
  if (archive) return archive;
  libzip().zip_source_free(source);
  const std::string cause = error.zip_err == ZIP_ER_NOZIP ? "it has no directory at its end"
                                                          : libzip().zip_error_strerror(&error);
  libzip().zip_error_fini(&error);
  rethrow_failure();
  fail("{}: the zip archive is cut short or corrupt: {}", name, cause);
}

bool ZipSource::add_to(zip_t* archive, const std::string& member) {
  zip_source_t* source = create();
  const zip_int64_t index =
      libzip().zip_file_add(archive, member.c_str(), source, ZIP_FL_ENC_GUESS);
  if (index < 0) libzip().zip_source_free(source);
  return index >= 0 && libzip().zip_set_file_compression(archive, static_cast<zip_uint64_t>(index),
                                                         ZIP_CM_STORE, 0) == 0;
}

void ZipSource::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace cudakit
