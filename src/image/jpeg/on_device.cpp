#include "image/jpeg/on_device.hpp"

#include "base/byte_order.hpp"
#include "image/device_passes.hpp"
#include "image/jpeg/device_task.hpp"
#include "image/jpeg/rewrite.hpp"
#include "image/unchanged.hpp"

namespace cudakit::jpeg {
namespace {

constexpr auto padded = gpu::WaveMemory::padded;
constexpr std::size_t output_symbols = output_tables * symbol_count;

const char* reason_for(Verdict verdict) {
  switch (verdict) {
    case Verdict::irregular: return "its scan is damaged or irregular";
    case Verdict::slow_to_decode: return "its scan cannot be decoded in parallel";
    case Verdict::out_of_range: return "its coefficients are too large for a real image";
    case Verdict::too_long: return "its output would be very large";
    case Verdict::sound: break;
  }
  return nullptr;
}

std::size_t wave_overhead(const gpu::CodecLane& /*lane*/) {
  constexpr std::size_t arrays = 3;
  return 2 * arrays * padded(0);
}

class Image final : public DeviceImage {
 public:
  Image(Bytes file, const Structure& structure, Decoder& decoder, const ImageJob& job)
      : file_(file),
        structure_(structure),
        scan_(structure.image.first(structure.image.size() - end_of_image.size())
                  .subspan(structure.first_scan_at)),
        brightener_(job.brightener),
        encoder_(decoder.shape(), &decoder, job.encoding),
        task_(describe_task(decoder, encoder_)),
        tables_(tables_of(encoder_)) {
    // The planes need the first. Only noise, or a far higher quality, outgrows both.
    task_.capacity = static_cast<unsigned>(
        std::min<std::size_t>(std::max(samples(), 2 * scan_.size()) + 1024, 255 << 20));
  }

  [[nodiscard]] std::size_t device_bytes() const override {
    return sizeof(ImageTask) + sizeof(ImageOutcome) + sizeof(unsigned) +
           tone_bytes_in_wave(brightener_, 8) + padded(sizeof tables_) +
           2 * padded(output_symbols * sizeof(unsigned)) + padded(scan_.size()) +
           padded(bits_size()) + padded(blocks_size()) +
           padded((task_.block_count() + 1) * sizeof(unsigned)) +
           padded(intervals() * sizeof(unsigned));
  }

  gpu::Download prepare_download() override {
    coded_ = Buffer(coded_size);
    return {task_.blocks, coded_.span()};
  }

  Rope assemble(const ImageJob& job) override {
    if (effect.changed == 0 && !is_asked_to_recode(job.encoding)) return as_it_is(file_);
    set_tables(encoder_, tables_);
    Rope coded = without_start_marker(encoder_.header());
    coded.append(std::move(coded_));
    coded.refer(bytes_of(end_of_image));
    return rewrite(structure_, std::move(coded), job);
  }

  static void run(std::span<DeviceImage* const> images, gpu::CodecLane& lane, ThreadPool& pool,
                  Report& report) {
    const auto image = [&](std::size_t k) -> Image& { return static_cast<Image&>(*images[k]); };
    std::size_t bytes = wave_overhead(lane);
    for (const DeviceImage* each : images) bytes += each->device_bytes();
    gpu::WaveMemory memory(lane, bytes, report);
    Wave wave{};
    std::vector<ImageTask> tasks;
    std::vector<WaveMember> members;
    std::vector<unsigned> first_tiles;
    std::vector<gpu::Download> built_tables;
    for (std::size_t k = 0; k < images.size(); ++k) {
      const ImageTask& task = tasks.emplace_back(image(k).place(memory));
      members.push_back({&image(k).brightener_, task.component_count, 8});
      first_tiles.push_back(std::exchange(wave.tiles, wave.tiles + task.tiles()));
      if (task.optimises)
        built_tables.push_back(
            {task.tables,
             {reinterpret_cast<std::uint8_t*>(image(k).tables_.data()), sizeof(OutputTables)}});
    }
    wave.images = static_cast<unsigned>(images.size());
    wave.any_optimises = !built_tables.empty();
    wave.first_tiles = memory.send<unsigned>(first_tiles);
    wave.outcomes = memory.zeros<ImageOutcome>(wave.images);
    run_passes(wave, std::span(tasks), members, memory, lane, pool, report);

    lane.download(built_tables);
    const std::vector<ImageOutcome> outcomes = lane.fetch(wave.outcomes, wave.images);
    for (std::size_t k = 0; k < images.size(); ++k) {
      images[k]->why_declined = reason_for(static_cast<Verdict>(outcomes[k].verdict));
      images[k]->coded_size = outcomes[k].size;
      images[k]->effect = outcomes[k].effect;
    }
  }

 private:
  [[nodiscard]] std::size_t samples() const {
    return std::size_t{task_.block_count()} * block_samples;
  }
  [[nodiscard]] std::size_t intervals() const {
    return task_.intervals(std::min(task_.old_interval, task_.new_interval));
  }
  [[nodiscard]] std::size_t bits_size() const {
    return std::max<std::size_t>(samples(), task_.capacity);
  }
  /// Stuffing can double the bits, and a marker is two bytes. So can a sample's coefficient be.
  [[nodiscard]] std::size_t blocks_size() const { return 2 * (bits_size() + intervals()); }

  const ImageTask& place(gpu::WaveMemory& memory) {
    task_.stuffed = {reinterpret_cast<const std::uint32_t*>(memory.send(scan_)),
                     static_cast<unsigned>(scan_.size())};
    task_.tables = memory.send<TableSpec>(tables_);
    if (task_.optimises) task_.symbol_counts = memory.zeros<unsigned>(output_symbols);
    task_.codes = memory.scratch<unsigned>(output_symbols);
    task_.bits = memory.scratch<std::uint8_t>(bits_size());
    task_.blocks = reinterpret_cast<Block*>(memory.scratch<std::uint8_t>(blocks_size()));
    task_.block_numbers = memory.scratch<unsigned>(task_.block_count() + 1);
    task_.interval_ends = memory.scratch<unsigned>(intervals());
    for (Component& component : task_.components)
      component.plane =
          task_.bits + std::size_t{task_.units} * component.first_slot * block_samples;
    return task_;
  }

  Bytes file_;
  const Structure& structure_;
  Bytes scan_;
  Brightener& brightener_;
  Encoder encoder_;
  ImageTask task_;
  OutputTables tables_;
  Buffer coded_;
};

Saving estimate(const InputFile& file, bool /*is_only_file*/) {
  // Fitted to photos of 0.2 to 12 MP on a server core of 2023; bench/run auto-shapes shows the fit.
  constexpr double seconds_per_pixel = 6.5e-9;
  constexpr double seconds_per_file_byte = 38e-9;
  constexpr double seconds_per_transfer = 50e-6;
  constexpr double decoding_share = 0.6;
  constexpr unsigned most_segments = 256;
  constexpr std::uint8_t last_sequential_frame = 0xc1;
  std::array<std::uint8_t, 9> segment{};
  std::uint64_t at = start_of_image.size();
  for (unsigned k = 0; k < most_segments && !is_frame_header(segment[1]); ++k) {
    if (file.read_ahead(at, segment) < segment.size()) return {};
    at += 2 + read_big(segment, 2, 2);
  }
  if (!is_frame_header(segment[1]) || segment[1] > last_sequential_frame) return {};
  const double pixels = 1.0 * read_big(segment, 5, 2) * read_big(segment, 7, 2);
  const double seconds = pixels * seconds_per_pixel +
                         static_cast<double>(file.remaining().value_or(0)) * seconds_per_file_byte;
  return {seconds - seconds_per_transfer, decoding_share * seconds, decoding_share};
}

}  // namespace

const DeviceCodec device_codec{
    true, [](const ImageEncoding& encoding) { return encoding.codec == Codec::automatic; },
    estimate, wave_overhead, Image::run};

DeviceOffer offer(Bytes file, const Structure& structure, const ImageJob& job) {
  Decoder decoder(structure.image);
  if (const char* reason = why_not_on_gpu(structure, decoder)) return {.why_not = reason};
  return {std::make_unique<Image>(file, structure, decoder, job)};
}

}  // namespace cudakit::jpeg
