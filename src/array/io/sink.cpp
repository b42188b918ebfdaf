#include "array/io/sink.hpp"

#include <algorithm>
#include <utility>

#include "array/io/npy_header.hpp"
#include "array/io/source.hpp"
#include "array/text/number_text.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

constexpr std::size_t longest_unabridged = 20;
constexpr std::size_t preview_ends = 3;

std::uint64_t columns_of(const Outline& outline) {
  return outline.shape.size() > 1 ? std::max<std::uint64_t>(outline.shape.back(), 1) : 1;
}

}  // namespace

VectorFormat format_of(const VectorOutput& output) {
  return output.format.value_or(format_named_by_extension(output.path));
}

void require_type_in(VectorFormat format, DType dtype, const std::string& path) {
  if (dtype == DType::bf16 && (format == VectorFormat::npy || format == VectorFormat::npz)) {
    fail_usage(
        "@output {}: NumPy's formats have no bf16; give @out_dtype f32, which holds it exactly",
        path);
  }
}

std::unique_ptr<Sink> FileSink::open(const VectorOutput& output, const Outline& outline,
                                     bool dry_run) {
  if (output.path.empty()) return nullptr;
  require_type_in(format_of(output), outline.dtype, output.path);
  if (!dry_run) return std::make_unique<FileSink>(output, outline);
  check_writable(output.path);
  return nullptr;
}

FileSink::FileSink(const VectorOutput& output, Outline outline)
    : outline_(std::move(outline)),
      format_(format_of(output)),
      preview_(output.preview && format_ == VectorFormat::text),
      label_(output.label),
      file_(output.path, output.permissions),
      header_is_due_(format_ == VectorFormat::npy) {
  if (extension_of(without_compression(output.path)) == ".csv") separator_ = ',';
  if (extension_of(without_compression(output.path)) == ".tsv") separator_ = '\t';
  if (!outline_.open_ended && format_ != VectorFormat::text) {
    file_.require_room(outline_.size() * size_of(outline_.dtype));
  }
  if (header_is_due_ && outline_.open_ended && !file_.can_go_back()) spool_.emplace();
}

Bytes FileSink::encode(Bytes values, std::uint64_t first, std::string& storage) const {
  if (format_ != VectorFormat::text || preview_) return values;
  storage.clear();
  append_as_text(storage, values.data(), outline_.dtype, first,
                 values.size() / size_of(outline_.dtype), columns_of(outline_), separator_);
  return bytes_of(storage);
}

void FileSink::write(Bytes encoded) {
  if (preview_) {
    const std::size_t kept = longest_unabridged * size_of(outline_.dtype);
    first_values_ += text_of(encoded).substr(0, kept - first_values_.size());
    last_values_ += text_of(encoded.last(std::min(kept, encoded.size())));
    last_values_.erase(0, last_values_.size() - std::min(kept, last_values_.size()));
  } else if (spool_) {
    spool_->write(encoded);
  } else {
    write_header_once();
    file_.write(encoded);
  }
}

void FileSink::write_header_once() {
  if (std::exchange(header_is_due_, false)) file_.write(bytes_of(format_npy_header(outline_)));
}

void FileSink::write_preview(std::uint64_t n) {
  const DType dtype = outline_.dtype;
  const Buffer first = Buffer::copy_of(bytes_of(first_values_));  // A string need not be aligned.
  const Buffer last = Buffer::copy_of(bytes_of(last_values_));
  std::string text;
  const auto append_lines = [&](const std::uint8_t* values, std::uint64_t index,
                                std::size_t count) {
    for (std::size_t k = 0; k < count; ++k)
      text += (label_ ? label_(index + k) : "") +
              format_element(values + k * size_of(dtype), dtype) + '\n';
  };
  if (n > longest_unabridged) {
    append_lines(first.data(), 0, preview_ends);
    text += fmt::format("... {} more\n", n - 2 * preview_ends);
    append_lines(last.span().last(preview_ends * size_of(dtype)).data(), n - preview_ends,
                 preview_ends);
  } else if (label_) {
    append_lines(first.data(), 0, n);
  } else {
    append_as_text(text, first.data(), dtype, 0, n, columns_of(outline_));
  }
  file_.write(bytes_of(text));
}

void FileSink::commit(std::uint64_t n) {
  const bool header_is_stale =
      format_ == VectorFormat::npy && outline_.open_ended && !header_is_due_;
  outline_ = outline_.closed(n);
  if (header_is_stale) file_.seek(0);
  header_is_due_ = header_is_due_ || header_is_stale;
  write_header_once();
  if (preview_) write_preview(n);
  if (spool_) {
    InputFile data = std::move(*spool_).read_back("the temporary copy of the result");
    const Buffer block(1 << 20);
    while (const std::size_t size = data.read(block.span())) file_.write(block.span().first(size));
  }
  file_.commit();
}

}  // namespace cudakit
