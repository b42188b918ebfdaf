#include "image/formats/jpeg/on_device.hpp"

#include "base/byte_order.hpp"
#include "image/formats/jpeg/device_output.hpp"
#include "image/formats/jpeg/device_task.hpp"
#include "image/formats/jpeg/rewrite.hpp"

namespace cudakit::jpeg {
namespace {

constexpr auto padded = gpu::WaveMemory::padded;

const char* reason_for(Verdict verdict) {
  switch (verdict) {
    case Verdict::irregular: return "its scan is damaged or irregular";
    case Verdict::slow_to_decode: return "its scan cannot be decoded in parallel";
    case Verdict::out_of_range: return "its coefficients are too large for a real image";
    case Verdict::too_long: return "its output would be very large";
    case Verdict::sound: break;
  }
  return "";
}

std::size_t wave_overhead(const gpu::CodecLane& /*lane*/) {
  constexpr std::size_t arrays = 3;
  return 2 * arrays * padded(0);
}

/// The buffers that the stages of both halves take turns at.
struct Scratch {
  std::size_t samples = 0;
  std::size_t scan_bytes = 0;
  std::size_t items = 0;
  std::size_t intervals = 0;

  explicit Scratch(const Frame& frame)
      : samples(std::size_t{frame.block_count()} * block_samples), items(frame.block_count()) {}

  /// Only noise, or a far higher quality, outgrows it.
  [[nodiscard]] std::size_t capacity() const {
    return std::min<std::size_t>(std::max(samples, 2 * scan_bytes) + 1024, 255 << 20);
  }
  [[nodiscard]] std::size_t bits_size() const { return std::max(samples, capacity()); }
  /// Stuffing can double the bits, and a marker is two bytes. So can a sample's coefficient be.
  [[nodiscard]] std::size_t blocks_size() const { return 2 * (bits_size() + intervals); }
  [[nodiscard]] std::size_t size() const {
    return padded(bits_size()) + padded(blocks_size()) + padded((items + 1) * sizeof(unsigned)) +
           padded(intervals * sizeof(unsigned));
  }

  void place(ImageTask& task, gpu::WaveMemory& memory) const {
    task.capacity = static_cast<unsigned>(capacity());
    task.bits = memory.scratch<std::uint8_t>(bits_size());
    task.blocks = reinterpret_cast<Block*>(memory.scratch<std::uint8_t>(blocks_size()));
    task.block_numbers = memory.scratch<unsigned>(items + 1);
    task.interval_ends = memory.scratch<unsigned>(intervals);
    for (Component& component : task.components)
      component.plane = task.bits + std::size_t{task.units} * component.first_slot * block_samples;
  }
};

/// A wave has so few large images that a team for each would leave most of the GPU idle.
unsigned parts_for(std::size_t scan_bytes) {
  constexpr std::size_t least_split = 1 << 20;
  constexpr std::size_t part_bytes = 384 << 10;
  if (scan_bytes < least_split) return 1;
  return static_cast<unsigned>(std::min<std::size_t>(scan_bytes / part_bytes, 64));
}

constexpr std::size_t record_bytes = sizeof(ImageTask) + sizeof(ImageOutcome) + sizeof(unsigned);

class GpuDecoder final : public DeviceDecoder {
 public:
  GpuDecoder(Bytes file, const Structure& structure, const Decoder& decoder)
      : DeviceDecoder(device_codec),
        frame(describe_frame(decoder.shape(), decoder.components())),
        file_(file),
        structure_(structure),
        input_(describe_input(frame, decoder)) {
    scratch.scan_bytes = stuffed_.size();
    scratch.intervals = frame.intervals(input_.old_interval);
    input_.parts = decoder.state.progressive_mode == 0 ? parts_for(stuffed_.size()) : 1;
    if (decoder.state.progressive_mode == 0) return;
    scans_ = read_scan_headers(frame, structure);
    scratch.intervals = scans_.back().first_interval + scans_.back().intervals();
  }

  [[nodiscard]] DeviceBytes bytes() const override {
    return {record_bytes + gpu::WaveMemory::tone_bytes(8) + padded(stuffed_.size()) +
                padded(scans_.size() * sizeof(InputScan)) + padded(stretches() * sizeof(Stretch)),
            scratch.size()};
  }
  [[nodiscard]] unsigned variant() const override { return is_progressive() ? 1 : 0; }
  [[nodiscard]] bool is_progressive() const { return !scans_.empty(); }

  void report_flaws(const ImageJob& job) const override {
    report_stray_bytes(to_the_end_, stray_bytes_, job);
  }
  [[nodiscard]] Rope rewrite(Rope coded, ImageShape /*shape*/, bool has_changed,
                             const ImageJob& job) const override {
    if (!has_changed && !is_asked_to_recode(job.encoding)) return as_it_is(file_);
    return jpeg::rewrite(structure_, std::move(coded), job);
  }

  Input place(gpu::WaveMemory& memory) {
    input_.stuffed = {reinterpret_cast<const std::uint32_t*>(memory.send(stuffed_)),
                      static_cast<unsigned>(stuffed_.size())};
    input_.old_scans = memory.send<InputScan>(scans_);
    input_.old_scan_count = static_cast<unsigned>(scans_.size());
    input_.stretches = memory.scratch<Stretch>(stretches());
    return input_;
  }

  /// False if a core would not count the stray bytes as the stages do.
  bool note(const ImageOutcome& outcome) {
    stray_bytes_ = outcome.stray_bytes;
    return stray_bytes_ == 0 || ScanReader::takes(to_the_end_.size());
  }

  const Frame frame;
  Scratch scratch{frame};

 private:
  [[nodiscard]] std::size_t stretches() const {
    return input_.parts > 1 ? input_.parts * part_stretches : 0;
  }

  Bytes file_;
  const Structure& structure_;
  Bytes to_the_end_ = structure_.image.subspan(structure_.first_scan_at);
  Bytes stuffed_ = without_scan_tail(to_the_end_.first(to_the_end_.size() - end_of_image.size()));
  Input input_;
  std::vector<InputScan> scans_;
  std::size_t stray_bytes_ = 0;
};

class GpuEncoder final : public DeviceEncoder {
 public:
  GpuEncoder(ImageShape shape, Decoder* source, const ImageEncoding& encoding)
      : DeviceEncoder(device_codec), encoder_(shape, source, encoding), frame_(encoder_.frame()) {
    scratch_.items = std::max<std::size_t>(scratch_.items, output_.items);
    scratch_.intervals = output_.new_intervals;
  }

  /// So that the two can share a fused pass.
  void match(Scratch& of_decoder) {
    scratch_.scan_bytes = of_decoder.scan_bytes;
    scratch_.intervals = std::max(scratch_.intervals, of_decoder.intervals);
    of_decoder = scratch_;
  }

  [[nodiscard]] const Frame& frame() const { return frame_; }
  [[nodiscard]] const Scratch& scratch() const { return scratch_; }
  [[nodiscard]] bool is_progressive() const { return output_.new_scan_count > 1; }

  [[nodiscard]] DeviceBytes bytes() const override {
    return {record_bytes + padded(tables_.size() * sizeof(TableSpec)) +
                2 * padded(symbols() * sizeof(unsigned)) + padded(endings()),
            scratch_.size()};
  }
  gpu::Download prepare_download() override {
    coded_ = Buffer(coded_size);
    return {result_, coded_.span()};
  }
  Rope take_coded() override {
    return with_headers(encoder_, output_, tables_, outcome_, std::move(coded_));
  }

  /// Adds to `downloads` the tables that the stages will build.
  Output place(gpu::WaveMemory& memory, std::vector<gpu::Download>& downloads) {
    output_.tables = memory.send<TableSpec>(tables_);
    output_.codes = memory.scratch<unsigned>(symbols());
    output_.item_endings = memory.scratch<std::uint8_t>(endings());
    if (!output_.optimises) return output_;
    output_.symbol_counts = memory.zeros<unsigned>(symbols());
    downloads.push_back(
        {output_.tables,
         {reinterpret_cast<std::uint8_t*>(tables_.data()), tables_.size() * sizeof(TableSpec)}});
    return output_;
  }

  void note(const ImageTask& task, const ImageOutcome& outcome) {
    result_ = task.blocks;
    outcome_ = outcome;
    coded_size = outcome.scan_ends[output_.new_scan_count - 1];
  }

 private:
  [[nodiscard]] std::size_t symbols() const { return tables_.size() * symbol_count; }
  [[nodiscard]] std::size_t endings() const { return is_progressive() ? output_.items : 0; }

  Encoder encoder_;
  Frame frame_;
  Scratch scratch_{frame_};
  Output output_ = describe_output(frame_, encoder_);
  std::vector<TableSpec> tables_ = tables_of(encoder_, output_);
  const void* result_ = nullptr;
  ImageOutcome outcome_{};
  Buffer coded_;
};

std::unique_ptr<DeviceEncoder> encoder_for(ImageShape shape, const ImageEncoding& encoding) {
  if (area_of(shape) > most_gpu_pixels || std::max(shape.width, shape.height) > JPEG_MAX_DIMENSION)
    return nullptr;
  shape.channels = colour_channels(shape.channels);
  return std::make_unique<GpuEncoder>(shape, nullptr, encoding);
}

/// An image's halves; null for one that the pass leaves out.
struct Halves {
  GpuDecoder* decoder;
  GpuEncoder* encoder;

  Halves(const DeviceImage& image, kernels::Phase pass)
      : decoder((pass & kernels::decoding) != 0 ? static_cast<GpuDecoder*>(image.decoder.get())
                                                : nullptr),
        encoder((pass & kernels::encoding) != 0 ? static_cast<GpuEncoder*>(image.encoder.get())
                                                : nullptr) {}
};

void run_images(std::span<DeviceImage* const> images, kernels::Phase pass,
                gpu::WaveMemory& memory) {
  Wave wave{};
  std::vector<ImageTask> tasks;
  std::vector<unsigned> first_tiles;
  std::vector<gpu::Download> built_tables;
  tasks.reserve(images.size());
  for (const DeviceImage* image : images) {
    const auto [decoder, encoder] = Halves(*image, pass);
    ImageTask& task = tasks.emplace_back();
    static_cast<Frame&>(task) = decoder != nullptr ? decoder->frame : encoder->frame();
    if (decoder != nullptr) static_cast<Input&>(task) = decoder->place(memory);
    if (encoder != nullptr) static_cast<Output&>(task) = encoder->place(memory, built_tables);
    (decoder != nullptr ? decoder->scratch : encoder->scratch()).place(task, memory);
    task.surface = image->surface;
    wave.most_parts = std::max(wave.most_parts, task.parts);
    if (pass == kernels::fused_pass) task.tone = memory.send(image->brightener->table(8));
    wave.is_progressive =
        decoder != nullptr ? decoder->is_progressive() : encoder->is_progressive();
    first_tiles.push_back(std::exchange(wave.tiles, wave.tiles + task.tiles()));
  }
  wave.images = static_cast<unsigned>(images.size());
  wave.any_optimises = !built_tables.empty();
  wave.pass = pass;
  wave.tasks = memory.send<ImageTask>(tasks);
  wave.first_tiles = memory.send<unsigned>(first_tiles);
  wave.outcomes = memory.zeros<ImageOutcome>(wave.images);
  memory.run(wave);

  memory.lane().download(built_tables);
  const std::vector<ImageOutcome> outcomes = memory.lane().fetch(wave.outcomes, wave.images);
  for (std::size_t k = 0; k < images.size(); ++k) {
    const auto [decoder, encoder] = Halves(*images[k], pass);
    const bool is_regular = decoder == nullptr || decoder->note(outcomes[k]);
    if (encoder != nullptr) encoder->note(tasks[k], outcomes[k]);
    if (pass == kernels::fused_pass) images[k]->effect = outcomes[k].effect;
    images[k]->why_declined =
        reason_for(is_regular ? static_cast<Verdict>(outcomes[k].verdict) : Verdict::irregular);
  }
}

Saving estimate(const ImageSource& file, bool /*is_only_file*/) {
  // Fitted to photos of 0.2 to 12 MP on a server core of 2023; bench/run auto-shapes shows the fit.
  constexpr double seconds_per_pixel = 3.6e-9;
  constexpr double seconds_per_file_byte = 21e-9;
  constexpr double seconds_per_transfer = 50e-6;
  constexpr double decoding_share = 0.55;
  constexpr unsigned most_segments = 256;
  constexpr double progressive_factor = 5;
  constexpr std::uint8_t progressive_frame = 0xc2;
  std::array<std::uint8_t, 9> segment{};
  std::uint64_t at = start_of_image.size();
  for (unsigned k = 0; k < most_segments && !is_frame_header(segment[1]); ++k) {
    if (file.read(at, segment) < segment.size()) return {};
    at += 2 + read_big(segment, 2, 2);
  }
  if (!is_frame_header(segment[1])) return {};
  const double pixels = 1.0 * read_big(segment, 5, 2) * read_big(segment, 7, 2);
  if (segment[1] > progressive_frame) return {.pixels = pixels};
  const double seconds =
      pixels * seconds_per_pixel + static_cast<double>(file.size()) * seconds_per_file_byte;
  const double device_bytes = 5 * pixels;
  // A progressive image takes the GPU as long as it takes a core. Only many at once gain.
  if (segment[1] == progressive_frame)
    return {progressive_factor * seconds, 0.4, pixels, 1.5, device_bytes};
  return {seconds - seconds_per_transfer, decoding_share, pixels, 0, device_bytes};
}

}  // namespace

const DeviceCodec device_codec{
    .suits_one_file = true,
    .can_write = [](const ImageEncoding& encoding) { return encoding.codec == Codec::automatic; },
    .estimate = estimate,
    .encoding_seconds_per_pixel = 3e-9,
    .encoder_for = encoder_for,
    .write_file = write_picture,
    .wave_overhead = wave_overhead,
    .run = run_images};

DeviceImage offer(Bytes file, const Structure& structure, const ImageJob& job,
                  std::optional<ImageShape> rewritten) {
  Decoder headers(structure.image);
  if (const char* reason = why_not_on_gpu(structure, headers)) return {.why_declined = reason};
  auto decoder = std::make_unique<GpuDecoder>(file, structure, headers);
  if (!rewritten) return {std::move(decoder)};
  auto encoder = std::make_unique<GpuEncoder>(*rewritten, &headers, job.encoding);
  if (*rewritten == headers.shape()) encoder->match(decoder->scratch);
  return {std::move(decoder), std::move(encoder)};
}

}  // namespace cudakit::jpeg
