// Binary PGM and PPM: a text header, then the samples as they are. stb_image is no use here: it
// ignores the largest value, swaps the bytes of 16-bit samples, and writes none.
#include <algorithm>
#include <bit>
#include <charconv>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "image/format.hpp"

namespace cudakit {
namespace {

constexpr std::string_view spaces = " \t\r\n";

struct Layout {
  ImageInfo info;
  Bytes header;
  Bytes samples;
  Bytes rest;
};

bool is_pnm(Bytes file) {
  if (file.size() < 2 || file[0] != 'P' || file[1] < '1' || file[1] > '7') return false;
  return file.size() == 2 || file[2] == '#' ||
         spaces.find(text_of(file)[2]) != std::string_view::npos;
}

std::uint32_t take_number(std::string_view& text) {
  const auto skip_to = [&](std::size_t at) { text.remove_prefix(std::min(at, text.size())); };
  for (skip_to(text.find_first_not_of(spaces)); text.starts_with('#');
       skip_to(text.find_first_not_of(spaces))) {
    skip_to(text.find_first_of("\r\n"));
  }
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  skip_to(static_cast<std::size_t>(end - text.data()));
  if (error != std::errc() || number == 0 || text.empty())
    fail("the PNM header is corrupt or cut short");
  return number;
}

/// With no samples as yet.
Layout read_pnm_header(Bytes file) {
  if (file[1] != '5' && file[1] != '6') {
    fail("PNM of kind P{:c} is not supported; binary PGM (P5) and PPM (P6) are",
         static_cast<char>(file[1]));
  }
  std::string_view text = text_of(file).substr(2);
  const ImageShape shape{take_number(text), take_number(text), file[1] == '5' ? 1U : 3U};
  const std::uint32_t max = take_number(text);
  if (max > UINT16_MAX || !std::has_single_bit(max + 1)) {
    fail("a PNM whose largest value is {} is not supported: it must be 2^bits - 1", max);
  }
  if (spaces.find(text[0]) == std::string_view::npos)
    fail("the PNM header does not end with a space");
  const ImageInfo info{shape, static_cast<unsigned>(std::bit_width(max))};
  return {info, file.first(file.size() - text.size() + 1), {}, {}};
}

Layout read_layout(Bytes file) {
  const auto [info, header, no_samples, no_rest] = read_pnm_header(file);
  const Bytes after = file.subspan(header.size());
  if (info.decoded_bytes() > static_cast<double>(after.size())) {
    fail("the file is cut short: {}x{} pixels need {:.0f} bytes, and it has {}", info.shape.width,
         info.shape.height, info.decoded_bytes(), after.size());
  }
  const auto size = static_cast<std::size_t>(info.decoded_bytes());
  return {info, header, after.first(size), after.subspan(size)};
}

std::optional<std::size_t> find_end(Bytes stream, std::size_t& /*scanned*/) try {
  const Layout layout = read_pnm_header(stream);
  return layout.header.size() +
         static_cast<std::size_t>(std::min(layout.info.decoded_bytes(), 1e18));
} catch (const Error&) {
  // The header may be still to come. If not, the frame fails when its turn comes.
  return stream.size() < recognition_bytes * 16 ? std::nullopt : std::optional(stream.size());
}

std::string header_of(ImageShape shape, unsigned depth) {
  return fmt::format("P{}\n{} {}\n{}\n", shape.channels == 1 ? 5 : 6, shape.width, shape.height,
                     (1U << depth) - 1);
}

Rope edit_metadata(Bytes file, const MetadataEdit& edit, const ImageJob& job) {
  const Layout layout = read_layout(file);
  Rope rope;
  edit.strip == Strip::all ? rope.append(header_of(layout.info.shape, layout.info.depth))
                           : rope.refer(layout.header);
  rope.refer(layout.samples);
  rope.refer(job.kept_trailer(layout.rest));
  return rope;
}

Pixels read_samples(const Layout& layout) {
  const std::size_t next = text_of(layout.rest).find_first_not_of(spaces);
  if (next != std::string_view::npos && is_pnm(layout.rest.subspan(next)))
    fail("a PNM file of several images can only go from stdin (-) to @output -");
  Pixels pixels{layout.info.shape, layout.info.depth, Buffer::copy_of(layout.samples)};
  if (pixels.depth > 8) swap_bytes(pixels.samples.span(), 2);
  for (std::size_t i = 0; pixels.depth % 8 != 0 && i < pixels.count() * pixels.shape.channels;
       ++i) {
    if (pixels.sample(i) > pixels.max_sample())
      fail("a sample is above the header's largest value");
  }
  return pixels;
}

void append_samples(Rope& rope, Pixels pixels) {
  if (pixels.depth > 8) swap_bytes(pixels.samples.span(), 2);
  rope.append(std::move(pixels.samples));
}

class File final : public ImageFile {
 public:
  explicit File(Bytes file) : ImageFile(pnm_format, file), layout_(read_layout(file)) {}

  [[nodiscard]] ImageInfo info() const override { return layout_.info; }

  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    Pixels pixels = read_samples(layout_);
    job.brighten(pixels);
    job.deliver(pixels, delivery(job));
    Rope rope;
    if (pixels.shape == layout_.info.shape && pixels.depth == layout_.info.depth) {
      rope.refer(layout_.header);
    } else {
      if (has_comments() && job.encoding.strip != Strip::all)
        job.drop("its comments", "its header is written anew");
      rope.append(header_of(pixels.shape, pixels.depth));
    }
    append_samples(rope, std::move(pixels));
    rope.refer(layout_.rest);
    return rope;
  }

  void for_each_picture(const ImageJob& /*job*/, const Visitor& visit) const override {
    visit(read_samples(layout_));
  }

  [[nodiscard]] Picture decode(const ImageJob& /*job*/) const override {
    Pixels pixels = read_samples(layout_);
    if (pixels.depth < 8) return {pixels.with_8_bits()};
    for (std::size_t i = 0; pixels.depth % 8 != 0 && i < pixels.count() * pixels.shape.channels;
         ++i) {
      pixels.set_sample(
          i, (pixels.sample(i) * 0xffffU + pixels.max_sample() / 2) / pixels.max_sample());
    }
    pixels.depth = pixels.depth > 8 ? 16 : 8;
    return {std::move(pixels)};
  }

  [[nodiscard]] Metadata metadata() const override {
    Metadata metadata;
    if (has_comments()) metadata.others.emplace_back("the comments");
    if (text_of(layout_.rest).find_first_not_of(spaces) != std::string_view::npos)
      metadata.others.emplace_back("the data after the image");
    return metadata;
  }

 private:
  [[nodiscard]] bool has_comments() const { return std::ranges::count(layout_.header, '#') > 0; }

  Layout layout_;
};

Rope encode(Picture picture, const ImageJob& /*job*/) {
  Rope rope;
  rope.append(header_of(picture.pixels.shape, picture.pixels.depth));
  append_samples(rope, std::move(picture.pixels));
  return rope;
}

}  // namespace

const ImageFormat pnm_format{.name = "PNM",
                             .extensions = {".pnm", ".ppm", ".pgm"},
                             .holds_16_bits = true,
                             .recognises = is_pnm,
                             .parse = parse_as<File>,
                             .encode = encode,
                             .edit_metadata = edit_metadata,
                             .find_end = find_end};

const ImageFormat pgm_format = [] {
  ImageFormat format = pnm_format;
  format.name = "PGM";
  format.extensions = {".pgm"};
  format.holds_colour = false;
  return format;
}();

}  // namespace cudakit
