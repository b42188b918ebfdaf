#include "image/formats/png/on_device.hpp"

#include "base/threads/stage.hpp"
#include "cudakit/error.hpp"
#include "image/formats/png/band_encoder.hpp"
#include "image/formats/png/colour_key.hpp"
#include "image/formats/png/convert.hpp"
#include "image/formats/png/frames.hpp"
#include "image/formats/png/wave_layout.hpp"
#include "image/formats/png/zlib_stream.hpp"

namespace cudakit::png {
namespace {

class GpuDecoder final : public DeviceDecoder {
 public:
  GpuDecoder(Bytes file, const Document& document, const Work& its_work)
      : DeviceDecoder(device_codec), work(its_work), file_(file), document_(document) {}

  [[nodiscard]] DeviceBytes bytes() const override { return work.bytes(); }
  [[nodiscard]] std::size_t head_start_bytes() const override {
    return had_head_start ? 0 : Buffer::footprint(work.filtered_size());
  }

  bool take_head_start(Report& report) override try {
    if (had_head_start) return false;
    const Stage stage("decode", report.timing_ms.read);
    rows_ = inflate_frame(document_.frames[0], has_surplus_);
    inflated_.refer(rows_.span().first(work.filtered_size()));
    work.entry = Entry::filtered;
    work.input = &inflated_;
    return had_head_start = true;
  } catch (const Error&) {
    return false;
  }

  Buffer give_up_head_start() override {
    return has_surplus_ ? Buffer() : std::move(rows_);  // Inflating again gives the warning.
  }

  void report_flaws(const ImageJob& job) const override {
    if (has_surplus_) job.warn(surplus_warning);
    for (const std::string& warning : document_.warnings) job.warn(warning);
  }

  [[nodiscard]] Rope rewrite(Rope coded, ImageShape shape, bool has_changed,
                             const ImageJob& job) const override {
    if (!has_changed) return as_it_is(file_);
    Changes changes;
    changes.streams.push_back(std::move(coded));
    changes.layout = {shape, work.depth};
    return png::rewrite(document_, std::move(changes), job);
  }

  void note(const ImageOutcome& outcome) {
    inflated_ = {};
    rows_ = {};
    has_surplus_ |= outcome.has_surplus;
  }

  Work work;

 private:
  Bytes file_;
  const Document& document_;
  Buffer rows_;
  Rope inflated_;
  bool has_surplus_ = false;
};

class GpuEncoder final : public DeviceEncoder {
 public:
  GpuEncoder(ImageShape shape, unsigned depth)
      : DeviceEncoder(device_codec), work{shape, depth, Entry::surface} {}

  [[nodiscard]] DeviceBytes bytes() const override { return work.bytes(); }
  gpu::Download prepare_download() override {
    StreamPart whole(work, deflated_, deflated_.outcome.adler);
    stream_.append(std::move(whole.bytes));
    return whole.middle;
  }
  Rope take_coded() override { return std::move(stream_); }

  void note(const Deflated& result) {
    deflated_ = result;
    coded_size = result.outcome.size;
  }

  const Work work;

 private:
  Deflated deflated_{};
  Rope stream_;
};

std::unique_ptr<DeviceEncoder> encoder_for(ImageShape shape, const ImageEncoding& /*encoding*/) {
  auto encoder = std::make_unique<GpuEncoder>(shape, 8);
  return encoder->work.filtered_size() <= largest_work ? std::move(encoder) : nullptr;
}

void run_images(std::span<DeviceImage* const> images, kernels::Phase pass,
                gpu::WaveMemory& memory) {
  const bool decodes = (pass & kernels::decoding) != 0;
  std::vector<Work> works;
  for (const DeviceImage* image : images) {
    works.push_back(decodes ? static_cast<GpuDecoder&>(*image->decoder).work
                            : static_cast<GpuEncoder&>(*image->encoder).work);
    works.back().surface = image->surface.samples;
  }
  const std::vector<Deflated> results = run_pass(works, pass, memory);
  for (std::size_t k = 0; k < images.size(); ++k) {
    DeviceImage& image = *images[k];
    if (decodes) static_cast<GpuDecoder&>(*image.decoder).note(results[k].outcome);
    if ((pass & kernels::encoding) != 0) static_cast<GpuEncoder&>(*image.encoder).note(results[k]);
    if (pass == kernels::fused_pass) image.effect = results[k].outcome.effect;
    if (!results[k].outcome.is_sound()) image.why_declined = "its stream is damaged";
  }
}

const char* why_not_on_gpu(const Document& document, const Work& work) {
  // One team decodes an image, and for these a core is the quicker.
  constexpr std::size_t most_steps = 1 << 17;
  if (document.has_palette) return "it has a palette";
  if (document.layout().interlaced) return "it is interlaced";
  if (work.depth < 8) return "it has under 8 bits a sample";
  if (work.depth > 8 && work.brightener->measures()) return "its 16 bits are to be measured";
  if (document.frames.size() > 1) return "it is animated";
  if (ColourKey::of(document)) return "it has a colour key";
  if (std::max(work.filtered_size(), work.stream_size) > largest_work) return "it is very large";
  if (work.shape.height + work.row_bytes() / chunk_bytes > most_steps)
    return "it is very long and thin";
  return nullptr;
}

Saving estimate(const ImageSource& file, bool is_only_file) {
  // Fitted to photos and screenshots on a server core of 2023; bench/run auto shows the fit.
  constexpr double seconds_per_raw_byte = 3e-9;
  constexpr double seconds_per_file_byte = 27e-9;
  constexpr double seconds_per_transfer = 50e-6;
  constexpr double images_per_core = 1.5;  // A team inflates about as fast as a core.
  constexpr double encoding_share = 0.5;
  constexpr double decoding_share = 0.4;
  std::array<std::uint8_t, 25> chunk{};
  if (file.read(signature.size(), chunk) < chunk.size()) return {};
  const Chunk header{chunk};
  const std::uint64_t size = file.size();
  const Layout layout = read_header(header);
  const double raw =
      1.0 * layout.shape.width * layout.shape.height * static_cast<double>(layout.pixel_bytes());
  if (raw > static_cast<double>(size) * deflate::greatest_ratio) return {};  // It is damaged.
  const auto pixels = static_cast<double>(area_of(layout.shape));
  if (is_paletted(header) || !suits_gpu(layout)) return {.pixels = pixels};
  const double seconds =
      raw * seconds_per_raw_byte + static_cast<double>(size) * seconds_per_file_byte;
  return {(is_only_file || raw > largest_work ? encoding_share * seconds : seconds) -
              seconds_per_transfer,
          raw > largest_work || layout.depth > 8 ? 0 : decoding_share, pixels, images_per_core,
          2.5 * raw};
}

}  // namespace

const DeviceCodec device_codec{.suits_one_file = false,
                               .can_write =
                                   [](const ImageEncoding& encoding) {
                                     return encoding.compression == Compression::fast &&
                                            encoding.codec == Codec::automatic;
                                   },
                               .estimate = estimate,
                               .encoding_seconds_per_pixel = 10e-9,
                               .encoder_for = encoder_for,
                               .write_file = write_picture,
                               .wave_overhead = wave_overhead,
                               .run = run_images};

DeviceImage offer(Bytes file, const Document& document, const ImageJob& job,
                  std::optional<ImageShape> rewritten) {
  const Frame& frame = document.frames[0];
  const Work work{frame.layout.shape,  frame.layout.depth, Entry::stream,
                  frame.stream.size(), &job.brightener,    &frame.stream};
  if (const char* reason = why_not_on_gpu(document, work)) return {.why_declined = reason};
  timed("check", job.report.timing_ms.read, [&] { check_crcs(document.chunks); });
  return {std::make_unique<GpuDecoder>(file, document, work),
          rewritten ? std::make_unique<GpuEncoder>(*rewritten, work.depth) : nullptr};
}

}  // namespace cudakit::png
