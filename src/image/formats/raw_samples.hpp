// BMP and TGA hold their samples, or their palette, as plain bytes. Changing those where they lie
// keeps all that a trip through stb_image would lose. It misreads too many of them to
// serve for conversions, but it writes them.
#pragma once

#include <optional>
#include <vector>

#include "image/formats/stb_codec.hpp"

namespace cudakit {

struct RawSamples {
  struct Run {
    std::size_t offset;
    std::size_t pixels;
  };

  ImageShape shape{};
  unsigned pixel_bytes = 0;  ///< In the runs. A second or fourth byte is not a colour.
  std::vector<Run> runs{};
  Bytes trailer{};                       ///< After the last part that the header refers to.
  std::optional<std::size_t> size_at{};  ///< Where the header gives the file's size, in 4 bytes.
  bool has_palette = false;              ///< Then the runs are its entries.

  /// Fails if the file is shorter.
  void add_run(Bytes file, std::uint64_t offset, std::uint64_t pixels);
};

void require_length(Bytes file, double needed);

Rope brighten_raw(Bytes file, const RawSamples& samples, const ImageJob& job);

Rope strip_raw(Bytes file, const RawSamples& samples, const ImageJob& job);

/// Between the files' order of colours, blue first, and ours.
void swap_red_and_blue(const Pixels& pixels);

/// Whether the last byte of every pixel has that value.
bool last_channel_is(const Pixels& pixels, std::uint8_t value);

/// A file of a format whose samples `Locate` finds.
template <const ImageFormat& Format, auto Locate, auto Decode, auto ReadMetadata>
class RawFile final : public ImageFile {
 public:
  explicit RawFile(Bytes file) : ImageFile(Format, file), samples_(Locate(file)) {}

  static constexpr ImageFormat describe(std::string_view name, std::string_view extension,
                                        bool (*recognises)(Bytes)) {
    return {
        .name = name,
        .extensions = {extension},
        .holds_alpha = true,
        .recognises = recognises,
        .parse = parse_as<RawFile>,
        .encode = [](Picture picture,
                     const ImageJob& job) { return stb_encode(Format, std::move(picture), job); },
        .edit_metadata = [](Bytes file, const MetadataEdit& /*edit*/,
                            const ImageJob& job) { return strip_raw(file, Locate(file), job); }};
  }

  [[nodiscard]] ImageInfo info() const override {
    return {
        .shape = samples_.shape, .has_palette = samples_.has_palette, .trailer = samples_.trailer};
  }
  [[nodiscard]] Metadata metadata() const override {
    Metadata metadata = ReadMetadata(bytes);
    if (!is_padding(samples_.trailer)) metadata.others.emplace_back("the data after the image");
    return metadata;
  }
  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    return brighten_raw(bytes, samples_, job);
  }
  /// The runs are in no order that a stage could find neighbours in.
  [[nodiscard]] bool can_keep_form(const ImageJob& job) const override {
    return !is_local(job.brightener.adjustment()) && !delivery(job).changes(samples_.shape) &&
           (job.encoding.strip != Strip::all || ReadMetadata(bytes).others.empty());
  }
  [[nodiscard]] Picture decode(const ImageJob& job) const override {
    return Decode(bytes, samples_, job);
  }
  [[nodiscard]] bool measures_as_it_brightens() const override { return false; }

 private:
  RawSamples samples_;
};

}  // namespace cudakit
