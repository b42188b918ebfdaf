#include "image/png/on_device.hpp"

#include "base/threads/stage.hpp"
#include "cudakit/error.hpp"
#include "image/png/band_encoder.hpp"
#include "image/png/colour_key.hpp"
#include "image/png/frames.hpp"
#include "image/png/wave_layout.hpp"
#include "image/png/zlib_stream.hpp"
#include "image/unchanged.hpp"

namespace cudakit::png {
namespace {

class Image final : public DeviceImage {
 public:
  Image(Bytes file, const Document& document, const Work& work)
      : file_(file), document_(document), work_(work) {}

  [[nodiscard]] std::size_t device_bytes() const override { return work_.device_bytes(); }
  [[nodiscard]] std::size_t head_start_bytes() const override {
    return had_head_start ? 0 : Buffer::footprint(work_.filtered_size());
  }

  bool take_head_start(Report& report) override try {
    if (had_head_start) return false;
    const Stage stage("decode", report.timing_ms.read);
    Buffer rows(work_.filtered_size());
    has_surplus_ = inflate_with_surplus(*work_.input, rows.span());
    inflated_.append(std::move(rows));
    work_.entry = Entry::filtered;
    work_.input = &inflated_;
    return had_head_start = true;
  } catch (const Error&) {
    return false;
  }

  gpu::Download prepare_download() override {
    StreamPart whole(work_, deflated_, deflated_.outcome.adler);
    stream_.append(std::move(whole.bytes));
    return whole.middle;
  }

  Rope assemble(const ImageJob& job) override {
    if (has_surplus_) job.warn(surplus_warning);
    for (const std::string& warning : document_.warnings) job.warn(warning);
    if (effect.changed == 0) return as_it_is(file_);
    Changes changes;
    changes.streams.push_back(std::move(stream_));
    return rewrite(document_, std::move(changes), job);
  }

  static void run(std::span<DeviceImage* const> images, gpu::CodecLane& lane, ThreadPool& pool,
                  Report& report) {
    std::vector<Work> works;
    for (DeviceImage* image : images) works.push_back(static_cast<Image*>(image)->work_);
    const std::vector<Deflated> results = run_wave(works, lane, pool, report);
    for (std::size_t k = 0; k < images.size(); ++k)
      static_cast<Image*>(images[k])->note(results[k]);
  }

 private:
  void note(const Deflated& result) {
    deflated_ = result;
    inflated_ = {};
    has_surplus_ |= result.outcome.has_surplus;
    why_declined = result.outcome.declined != 0 ? "its stream is damaged" : nullptr;
    coded_size = result.outcome.size;
    effect = result.outcome.effect;
  }

  Bytes file_;
  const Document& document_;
  Work work_;
  Rope inflated_;
  bool has_surplus_ = false;
  Deflated deflated_{};
  Rope stream_;
};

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

Saving estimate(const InputFile& file, bool is_only_file) {
  // Fitted to photos and screenshots on a server core of 2023; bench/run auto shows the fit.
  constexpr double seconds_per_raw_byte = 5.5e-9;
  constexpr double seconds_per_file_byte = 34e-9;
  constexpr double seconds_per_transfer = 50e-6;
  constexpr double encoding_share = 0.6;
  constexpr double decoding_share = 0.25;
  std::array<std::uint8_t, 25> chunk{};
  if (file.read_ahead(signature.size(), chunk) < chunk.size()) return {};
  const Chunk header{chunk};
  const std::uint64_t size = file.remaining().value_or(0);
  const Layout layout = read_header(header);
  if (is_paletted(header) || !suits_gpu(layout)) return {};
  const double raw =
      1.0 * layout.shape.width * layout.shape.height * static_cast<double>(layout.pixel_bytes());
  if (raw > static_cast<double>(size) * deflate::greatest_ratio) return {};  // It is damaged.
  const double seconds =
      raw * seconds_per_raw_byte + static_cast<double>(size) * seconds_per_file_byte;
  return {(is_only_file || raw > largest_work ? encoding_share * seconds : seconds) -
              seconds_per_transfer,
          0, raw > largest_work || layout.depth > 8 ? 0 : decoding_share};
}

}  // namespace

const DeviceCodec device_codec{false,
                               [](const ImageEncoding& encoding) {
                                 return encoding.compression == Compression::fast &&
                                        encoding.codec == Codec::automatic;
                               },
                               estimate, wave_overhead, Image::run};

DeviceOffer offer(Bytes file, const Document& document, const ImageJob& job) {
  const Frame& frame = document.frames[0];
  const Work work{frame.layout.shape,  frame.layout.depth, Entry::stream,
                  frame.stream.size(), &job.brightener,    &frame.stream};
  if (const char* reason = why_not_on_gpu(document, work)) return {.why_not = reason};
  timed("check", job.report.timing_ms.read, [&] { check_crcs(document.chunks); });
  return {std::make_unique<Image>(file, document, work)};
}

}  // namespace cudakit::png
