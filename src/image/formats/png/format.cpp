// Brightening a PNG so that nothing else about it changes.
#include "image/format.hpp"

#include <algorithm>

#include "base/threads/stage.hpp"
#include "image/formats/png/ancillary.hpp"
#include "image/formats/png/colour_key.hpp"
#include "image/formats/png/convert.hpp"
#include "image/formats/png/frames.hpp"
#include "image/formats/png/on_device.hpp"
#include "image/pixels/unchanged.hpp"

namespace cudakit::png {
namespace {

bool is_png(Bytes file) {
  return text_of(file).starts_with(signature);
}

Pixels decode(const Frame& frame, const ImageJob& job) {
  const Stage stage("decode", job.report.timing_ms.read);
  return decode_frame(frame, job);
}

/// The pixels are decoded only to check them and to count those that clip.
std::optional<Changes> brighten_palette(const Document& document, const ImageJob& job) {
  const Bytes old_entries = document.find("PLTE").value_or(Bytes());
  std::array<std::uint64_t, 256> uses{};
  ImageResult totals;
  for (const Frame& frame : document.frames) {
    const Pixels indices = decode(frame, job);
    for (const std::uint8_t index : indices.samples.span()) ++uses[index];
    totals.pixels += indices.count();
  }
  Pixels palette{
      {static_cast<std::uint32_t>(old_entries.size() / 3), 1, 3}, 8, Buffer::copy_of(old_entries)};
  job.brighten(palette);

  totals.samples = 3 * totals.pixels;
  const ToneTable& table = job.brightener.table(8);
  bool changed = false;
  for (std::size_t i = 0; i < old_entries.size(); ++i) {
    totals.clipped += table.kept().clips(old_entries[i]) ? uses[i / 3] : 0;
    changed |= uses[i / 3] > 0 && table[old_entries[i]] != old_entries[i];
  }
  job.report.image = totals;
  if (std::ranges::any_of(std::span(uses).subspan(palette.count()),
                          [](std::uint64_t count) { return count > 0; }))
    job.warn(beyond_palette_warning);
  if (!changed) return std::nullopt;
  return Changes{.type = "PLTE", .data = std::string(text_of(palette.samples.span()))};
}

/// One key serves every frame, so all of them must be seen before any is changed.
ColourKey choose_key(const ColourKey& key, const Document& document, const ImageJob& job) {
  const unsigned depth = document.layout().depth;
  const ToneTable& table = job.brightener.table(depth);
  const bool merged = std::ranges::any_of(document.frames, [&](const Frame& frame) {
    return key.merges_with_any(decode(frame, job), table);
  });
  return key.after(table, depth, merged);
}

std::optional<Changes> brighten_frames(const Document& document, const ImageJob& job) {
  const std::optional<ColourKey> old_key = ColourKey::of(document);
  const ColourKey new_key = old_key ? choose_key(*old_key, document, job) : ColourKey();
  Changes changes{.type = old_key ? "tRNS" : "", .data = new_key.chunk_data()};
  bool changed = false;
  for (const Frame& frame : document.frames) {
    Pixels pixels = decode(frame, job);
    const std::vector<bool> transparent = old_key ? old_key->mask(pixels) : std::vector<bool>();
    changed = changed || needs_encoding(pixels, job);
    job.brighten(pixels);
    if (!changed && &frame == &document.frames.back()) return std::nullopt;
    if (old_key) new_key.paint(pixels, transparent);
    const Stage stage("encode", job.report.timing_ms.write);
    changes.streams.push_back(encode_frame(std::move(pixels), frame.layout, job));
  }
  return changes;
}

class File final : public ImageFile {
 public:
  explicit File(Bytes file) : ImageFile(png_format, file), document_(file) {}

  [[nodiscard]] ImageInfo info() const override {
    std::uint64_t pixels = 0;
    for (const Frame& frame : document_.frames) pixels += area_of(frame.layout.shape);
    return {.shape = document_.layout().shape,
            .depth = document_.layout().depth,
            .animated = document_.frames.size() > 1,
            .pixels_in_all_parts = pixels,
            .trailer = document_.trailer};
  }
  [[nodiscard]] Metadata metadata() const override { return read_metadata(document_); }
  [[nodiscard]] Picture decode(const ImageJob& job) const override {
    return decode_picture(document_, job);
  }
  void for_each_picture(const ImageJob& job,
                        const std::function<void(const Pixels&)>& visit) const override {
    timed("check", job.report.timing_ms.read, [&] { check_crcs(document_.chunks); });
    for (const std::string& warning : document_.warnings) job.warn(warning);
    for (const Frame& frame : document_.frames) {
      visit(timed("decode", job.report.timing_ms.read,
                  [&] { return colours_of(frame, document_, job); }));
    }
  }
  [[nodiscard]] bool measures_as_it_brightens() const override {
    return !info().animated && !document_.has_palette && !ColourKey::of(document_);
  }
  [[nodiscard]] DeviceImage offer(const ImageJob& job, bool rewrite) const override {
    return png::offer(bytes, document_, job, rewrite);
  }

  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    timed("check", job.report.timing_ms.read, [&] { check_crcs(document_.chunks); });
    std::optional<Changes> changes =
        document_.has_palette ? brighten_palette(document_, job) : brighten_frames(document_, job);
    for (const std::string& warning : document_.warnings) job.warn(warning);
    if (!changes) return as_it_is(bytes);
    const Stage stage("assemble", job.report.timing_ms.write);
    return rewrite(document_, std::move(*changes), job);
  }

 private:
  Document document_;
};

}  // namespace
}  // namespace cudakit::png

const cudakit::ImageFormat cudakit::png_format{.name = "PNG",
                                               .extensions = {".png", ".apng"},
                                               .holds_alpha = true,
                                               .holds_16_bits = true,
                                               .holds_metadata = true,
                                               .recognises = png::is_png,
                                               .parse = parse_as<png::File>,
                                               .encode = png::encode_picture,
                                               .device_codec = &png::device_codec};
