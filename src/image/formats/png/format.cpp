// Brightening a PNG so that nothing else about it changes.
#include "image/format.hpp"

#include <algorithm>
#include <numeric>

#include "base/byte_order.hpp"
#include "base/threads/stage.hpp"
#include "image/formats/png/ancillary.hpp"
#include "image/formats/png/colour_key.hpp"
#include "image/formats/png/convert.hpp"
#include "image/formats/png/frames.hpp"
#include "image/formats/png/on_device.hpp"
#include "image/metadata/orientation.hpp"

namespace cudakit::png {
namespace {

bool is_png(Bytes file) {
  return text_of(file).starts_with(signature);
}

Pixels decode(const Frame& frame, const ImageJob& job) {
  const Stage stage("decode", job.report.timing_ms.read);
  return decode_frame(frame, job);
}

/// With the palette or the key expanded.
ImageShape shown_shape(const Document& document) {
  ImageShape shape = document.layout().shape;
  if (document.has_palette) {
    shape.channels = document.find("tRNS").value_or(Bytes()).empty() ? 3 : 4;
  } else if (ColourKey::of(document)) {
    ++shape.channels;
  }
  return shape;
}

/// The pixels are decoded only to check them and to count those that clip.
std::optional<Changes> brighten_palette(const Document& document, const Delivery& delivery,
                                        const ImageJob& job) {
  const Bytes old_entries = document.find("PLTE").value_or(Bytes());
  std::array<std::uint64_t, 256> uses{};
  ImageResult totals;
  for (const Frame& frame : document.frames) {
    const Pixels indices = decode(frame, job);
    for (const std::uint8_t index : indices.samples.span()) ++uses[index];
    totals.pixels += indices.count();
  }
  Pixels indices = Pixels::allocate({static_cast<std::uint32_t>(old_entries.size() / 3), 1, 1}, 8);
  std::iota(indices.row(0), indices.row(1), 0);
  Pixels palette = expand_palette(indices, document, job);
  job.brighten(palette);
  const bool flattens = delivery.changes(palette.shape);
  if (flattens) job.deliver(palette, delivery);
  if (has_alpha(palette.shape.channels)) palette = palette.without_alpha();

  totals.samples = 3 * totals.pixels;
  bool changed = flattens;
  for (std::size_t i = 0; i < old_entries.size(); ++i) {
    totals.clipped += job.brightener.table(8).kept().clips(old_entries[i]) ? uses[i / 3] : 0;
    changed |= uses[i / 3] > 0 && palette.sample(i) != old_entries[i];
  }
  job.report.image = totals;
  if (std::ranges::any_of(std::span(uses).subspan(palette.count()),
                          [](std::uint64_t count) { return count > 0; }))
    job.warn(beyond_palette_warning);
  if (!changed) return std::nullopt;
  return Changes{.type = "PLTE",
                 .data = std::string(text_of(palette.samples.span())),
                 .drops_transparency = flattens};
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
    changed |= job.brighten(pixels);
    if (!changed && &frame == &document.frames.back()) return std::nullopt;
    if (old_key) new_key.paint(pixels, transparent);
    const Stage stage("encode", job.report.timing_ms.write);
    changes.streams.push_back(encode_frame(std::move(pixels), frame.layout, job));
  }
  return changes;
}

std::optional<std::size_t> find_end(Bytes stream, std::size_t& scanned) {
  constexpr std::size_t framing = 12;
  for (scanned = std::max(scanned, signature.size()); scanned + framing <= stream.size();) {
    const std::string_view type = text_of(stream.subspan(scanned + 4, 4));
    const std::size_t length = read_big(stream, scanned, 4);
    if (type == "IEND" || !is_chunk_header(type, length))
      return scanned + framing + (type == "IEND" ? length : 0);
    scanned += framing + length;
  }
  return std::nullopt;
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
  void for_each_picture(const ImageJob& job, const Visitor& visit) const override {
    timed("check", job.report.timing_ms.read, [&] { check_crcs(document_.chunks); });
    for (const std::string& warning : document_.warnings) job.warn(warning);
    for (const Frame& frame : document_.frames) {
      visit(timed("decode", job.report.timing_ms.read,
                  [&] { return colours_of(frame, document_, job); }));
    }
  }
  void for_each_view(const ImageJob& job, const Visitor& visit) const override {
    if (!info().animated) return for_each_picture(job, visit);
    const std::vector<Frame>& frames = document_.frames;
    AnimationCanvas canvas(canvas_shape(), std::max(info().depth, 8U), frames.size(),
                           job.encoding.max_pixels);
    auto frame = frames.begin();
    for_each_picture(job, [&](Pixels stored) {
      if (stored.depth < 8) stored = stored.with_8_bits();
      // An image before the animation is for viewers that play none, and leaves no trace in it.
      visit(canvas.show(stored, frame++->placement.value_or(
                                    Placement{.disposal = Placement::Disposal::restore})));
    });
  }
  [[nodiscard]] bool measures_as_it_brightens() const override {
    return !info().animated && !document_.has_palette && !ColourKey::of(document_) &&
           info().depth >= 8;
  }
  /// A grey image on a coloured background needs another profile.
  [[nodiscard]] bool can_keep_form(const ImageJob& job) const override {
    const ImageShape shape = shown_shape(document_);
    return shape.channels >= 3 || job.delivery(upright).flattened(shape).channels < 3 ||
           !document_.find("iCCP");
  }
  [[nodiscard]] double working_copies(const ImageJob& job) const override {
    const bool may_expand = job.brightener.measures() || !keeps_storage(job);
    return may_expand
               ? (info().animated ? 4.0 : 2.0) * canvas_shape().channels / info().shape.channels
               : 2;
  }
  [[nodiscard]] DeviceImage offer(const ImageJob& job,
                                  std::optional<ImageShape> rewritten) const override {
    return png::offer(bytes, document_, job, rewritten);
  }

  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    std::optional<Changes> changes;
    if (keeps_storage(job)) {
      timed("check", job.report.timing_ms.read, [&] { check_crcs(document_.chunks); });
      changes = document_.has_palette ? brighten_palette(document_, delivery(job), job)
                                      : brighten_frames(document_, job);
      for (const std::string& warning : document_.warnings) job.warn(warning);
    } else {
      changes = redraw(job);
    }
    if (!changes) return as_it_is(bytes);
    const Stage stage("assemble", job.report.timing_ms.write);
    return rewrite(document_, std::move(*changes), job);
  }

 private:
  /// An animation has transparency wherever it leaves its canvas empty.
  [[nodiscard]] ImageShape canvas_shape() const {
    ImageShape shape = shown_shape(document_);
    const std::vector<Frame>& frames = document_.frames;
    const auto first = std::ranges::find_if(
        frames, [](const Frame& frame) { return frame.placement.has_value(); });
    if (!info().animated || has_alpha(shape.channels) || first == frames.end()) return shape;
    const bool has_gaps =
        area_of(first->layout.shape) < area_of(shape) ||
        first->placement.value_or(Placement()).disposal == Placement::Disposal::restore ||
        std::any_of(
            first, frames.end(),
            [](const Frame& frame) {
              return frame.placement->disposal == Placement::Disposal::clear;
            });
    shape.channels += has_gaps ? 1 : 0;
    return shape;
  }

  /// Whether the result can have the same frames, depth, palette and key.
  [[nodiscard]] bool keeps_storage(const ImageJob& job) const {
    const Delivery wanted = delivery(job);
    const Adjustment& adjustment = job.brightener.adjustment();
    const ImageShape shape = canvas_shape();
    if (document_.has_palette && !info().animated)
      return !wanted.reshapes(shape) && !is_local(adjustment);
    if (wanted.changes(shape)) return false;
    if (ColourKey::of(document_)) return is_table(adjustment, shape.channels);
    return measures_as_it_brightens() || !is_local(adjustment);
  }

  [[nodiscard]] std::optional<Changes> redraw(const ImageJob& job) const {
    const Delivery wanted = delivery(job);
    bool changed = wanted.changes(canvas_shape());
    Changes changes;
    for_each_view(job, [&](Pixels pixels) {
      if (pixels.depth < 8) pixels = pixels.with_8_bits();
      changed |= job.brighten(pixels);
      job.deliver(pixels, wanted);
      changes.layout = {pixels.shape, pixels.depth, document_.layout().interlaced};
      const Stage stage("encode", job.report.timing_ms.write);
      changes.streams.push_back(encode_frame(std::move(pixels), *changes.layout, job));
    });
    if (!changed) return std::nullopt;
    if (document_.has_palette) job.leave_palette();
    return changes;
  }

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
                                               .device_codec = &png::device_codec,
                                               .edit_metadata = png::edit_metadata,
                                               .find_end = png::find_end};
