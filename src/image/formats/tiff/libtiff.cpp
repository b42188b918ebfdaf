#include "image/formats/tiff/libtiff.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <new>

#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::tiff {

// C calls these, so they throw nothing.
struct Handle::Callbacks {
  static Handle& of(void* handle) { return *static_cast<Handle*>(handle); }

  static tmsize_t read(void* handle, void* to, tmsize_t wanted) {
    Handle& self = of(handle);
    const Bytes rest = self.input_.subspan(std::min(self.position_, self.input_.size()));
    const std::size_t count = std::min(static_cast<std::size_t>(wanted), rest.size());
    std::copy_n(rest.data(), count, static_cast<std::uint8_t*>(to));
    self.position_ += count;
    return static_cast<tmsize_t>(count);
  }

  static tmsize_t write(void* handle, void* from, tmsize_t size) try {
    Handle& self = of(handle);
    const auto count = static_cast<std::size_t>(size);
    if (self.written_ + count > self.output_.size()) self.output_.resize(2 * self.written_ + count);
    std::copy_n(static_cast<const std::uint8_t*>(from), count, self.output_.data() + self.written_);
    self.written_ += count;
    self.position_ += count;
    self.size_ = std::max(self.size_, self.position_);
    return size;
  } catch (const std::bad_alloc&) {
    return -1;
  }

  static toff_t seek(void* handle, toff_t offset, int whence) {
    Handle& self = of(handle);
    if (whence == SEEK_SET) return self.position_ = offset;
    return self.position_ = offset + (whence == SEEK_END ? self.size_ : self.position_);
  }

  static toff_t size(void* handle) { return of(handle).size_; }
  static int close(void* /*handle*/) { return 0; }

  static int map(void* handle, void** start, toff_t* size) {
    *start = const_cast<std::uint8_t*>(of(handle).input_.data());
    *size = of(handle).input_.size();
    return 1;
  }
  static void unmap(void* /*handle*/, void* /*start*/, toff_t /*size*/) {}

  static std::array<char, 256> spell(const char* format, va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    return text;
  }

  static int record(void* handle, const char* message) try {
    if (of(handle).error_.empty()) of(handle).error_ = message;
    return 1;
  } catch (const std::bad_alloc&) {
    return 1;
  }

  static int on_error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format,
                      va_list arguments) {
    return record(handle, spell(format, arguments).data());
  }

  /// libtiff only warns when JPEG data is missing, and makes up the pixels.
  static int on_warning(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format,
                        va_list arguments) {
    const auto text = spell(format, arguments);
    const std::string_view message = text.data();
    const bool costs_pixels =
        message.starts_with("Improper JPEG strip") || message.starts_with("Premature end") ||
        (message.starts_with("Corrupt JPEG") && message.find("extraneous") == message.npos);
    return costs_pixels ? record(handle, text.data()) : 1;
  }
};

const Handle::Library& Handle::library() {
  static const Library loaded;
  return loaded;
}

Handle::Handle(Bytes file, std::uint64_t directory_offset) : input_(file), size_(file.size()) {
  open("rhc");  // Read only the header, and do not chop a long strip into several.
  check(library().TIFFSetSubDirectory(tiff_.get(), directory_offset) == 1);
  error_.clear();  // It has got over these, in tags that the pixels do not need.
}

Handle::Handle(Dialect dialect) {
  open(dialect.is_big_endian ? "w8b" : "w8l");
}

void Handle::open(const char* mode) {
  const Library& call = library();
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
      call.TIFFOpenOptionsAlloc(), call.TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  call.TIFFOpenOptionsSetErrorHandlerExtR(options.get(), Callbacks::on_error, this);
  call.TIFFOpenOptionsSetWarningHandlerExtR(options.get(), Callbacks::on_warning, this);
  tiff_.reset(call.TIFFClientOpenExt("TIFF", mode, this, Callbacks::read, Callbacks::write,
                                     Callbacks::seek, Callbacks::close, Callbacks::size,
                                     Callbacks::map, Callbacks::unmap, options.get()));
  check(tiff_ != nullptr);
}

void Handle::check(bool succeeded) const {
  if (succeeded) return;
  if (input_.empty()) fail("libtiff cannot compress it: {}", printable(error_));
  fail("the TIFF is damaged: {}",
       error_.empty() ? "its tags and its pixels disagree" : printable(error_));
}

void Handle::expect_segment_size(bool is_tile, std::size_t size) {
  check((is_tile ? library().TIFFTileSize64 : library().TIFFStripSize64)(tiff_.get()) == size);
}

void Handle::read_segment(bool is_tile, std::size_t index, std::span<std::uint8_t> samples) {
  const auto read = is_tile ? library().TIFFReadEncodedTile : library().TIFFReadEncodedStrip;
  const auto size = static_cast<tmsize_t>(samples.size());
  check(read(tiff_.get(), static_cast<std::uint32_t>(index), samples.data(), size) == size &&
        error_.empty());
}

Buffer Handle::compress_strip(std::size_t index, std::span<std::uint8_t> samples) {
  written_ = 0;
  const auto size = static_cast<tmsize_t>(samples.size());
  check(library().TIFFWriteEncodedStrip(tiff_.get(), static_cast<std::uint32_t>(index),
                                        samples.data(), size) == size);
  output_.resize(std::exchange(written_, 0));
  return std::move(output_);
}

std::string Handle::jpeg_tables() {
  std::uint32_t size = 0;
  const char* tables = nullptr;
  check(library().TIFFGetField(tiff_.get(), TIFFTAG_JPEGTABLES, &size, &tables) == 1);
  return {tables, size};
}

}  // namespace cudakit::tiff
