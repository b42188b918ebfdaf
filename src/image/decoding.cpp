#include "image/decoding.hpp"

#include <map>

#include "base/threads/pipeline.hpp"
#include "core/tally.hpp"
#include "gpu/tuning.hpp"
#include "image/device_wave.hpp"
#include "image/format.hpp"

namespace cudakit {
namespace {

struct InputImage {
  std::string name;
  Buffer storage;
  std::unique_ptr<ImageFile> file;
  DeviceImage on_device;
  Report report;
  DecodedImage result;
};

using Group = std::vector<InputImage*>;

class Decoding {
 public:
  Decoding(const ImageJob& job, std::size_t count) : job_(job), inputs_(count) {}

  void open(const std::vector<ImageInput>& inputs, bool offers) {
    job_.pool.for_each(inputs.size(), [&](std::size_t k) {
      InputImage& input = inputs_[k];
      const auto* buffer = std::get_if<ImageBuffer>(&inputs[k]);
      input.name = buffer != nullptr ? buffer->name : std::get<std::string>(inputs[k]);
      const Bytes bytes =
          buffer != nullptr ? buffer->bytes : ImageSource(input.name).read_all(input.storage);
      in_the_name_of(input, [&](const ImageJob& job) {
        input.file = parse_image(bytes, job.encoding.max_pixels);
        if (input.file->info().animated)
          fail("it has several frames or pages, and an array holds one");
        if (offers) offer(input, job);
      });
    });
  }

  /// Each lane takes the next wave, so one's upload overlaps another's kernels.
  void decode_on(gpu::CodecDevice& device) {
    const unsigned count = std::min(tuning::most_codec_lanes, job_.pool.threads());
    std::vector<std::unique_ptr<gpu::CodecLane>> lanes;
    while (lanes.size() < count) lanes.push_back(device.open_lane(count));
    const std::vector<Group> waves = cut_into_waves(*lanes[0], count);
    std::vector<const Group*> taken(count);
    std::vector<Report> reports(count);
    auto next = waves.begin();
    run_pipeline(static_cast<unsigned>(std::clamp<std::size_t>(waves.size(), 1, count)),
                 {[&](std::size_t lane) {
                    if (next == waves.end()) return false;
                    taken[lane] = &*next++;
                    return true;
                  },
                  [&](std::size_t lane) { decode_wave(*taken[lane], *lanes[lane], reports[lane]); },
                  nullptr});
    for (const Report& report : reports) add_part(job_.report, report);
    std::mutex mutex;
    decode_the_rest([&](Pixels pixels) {
      const std::scoped_lock lock(mutex);
      const gpu::PitchedRows rows{pixels.row(0), pixels.row_bytes(), pixels.row_bytes(),
                                  pixels.shape.height};
      return lanes[0]->keep({&rows, 1})[0];
    });
  }

  void decode_the_rest(const std::function<std::shared_ptr<std::uint8_t>(Pixels)>& keep) {
    job_.pool.for_each(inputs_.size(), [&](std::size_t k) {
      InputImage& input = inputs_[k];
      if (input.result.samples) return;
      in_the_name_of(input, [&](const ImageJob& job) {
        Pixels pixels = timed("decode", job.report.timing_ms.read,
                              [&] { return input.file->decode(job).pixels; });
        input.result = {pixels.shape, pixels.depth};
        input.result.samples = keep(std::move(pixels));
      });
    });
  }

  std::vector<DecodedImage> finish() {
    std::vector<DecodedImage> images;
    for (InputImage& input : inputs_) {
      for (const std::string& warning : std::exchange(input.report.warnings, {}))
        job_.log.warn(fmt::format("{}: {}", input.name, warning));
      add_part(job_.report, input.report);
      images.push_back(std::move(input.result));
    }
    return images;
  }

 private:
  void in_the_name_of(InputImage& input, const std::function<void(const ImageJob&)>& work) const
      try {
    work({input.name, job_.encoding, job_.brightener, job_.backend, job_.pool, job_.log,
          input.report, false, inputs_.size() < std::size_t{2} * job_.pool.threads()});
  } catch (const Error& error) {
    throw Error(error.kind(), input.name + ": " + error.what(), nullptr, error.option());
  }

  /// Whatever is wrong with a file, the verdict is a core's.
  static void offer(InputImage& input, const ImageJob& job) try {
    if (input.file->format.device_codec == nullptr || input.file->info().depth != 8) return;
    input.on_device = input.file->offer(job, std::nullopt);
    input.on_device.brightener = &job.brightener;
    input.on_device.shape = input.file->info().shape;
  } catch (const Error&) {
    input.on_device = {};
  }

  std::vector<Group> cut_into_waves(const gpu::CodecLane& lane, unsigned lanes) {
    std::map<WaveKind, Group> kinds;
    std::size_t all_bytes = 0;
    for (InputImage& input : inputs_) {
      const DeviceImage& image = input.on_device;
      if (!image.decoder || wave_overhead(image, lane) + device_bytes(image) > lane.capacity())
        continue;
      kinds[wave_kind(image)].push_back(&input);
      all_bytes += device_bytes(image);
    }
    const std::size_t most =
        std::min({lane.capacity(), tuning::wave_device_bytes, all_bytes / lanes + (64 << 20)});
    std::vector<Group> waves;
    for (const auto& [kind, group] : kinds) {
      std::size_t bytes = most;
      for (InputImage* input : group) {
        bytes += device_bytes(input->on_device);
        if (bytes > most || waves.back().size() == tuning::wave_images) {
          waves.emplace_back();
          bytes = wave_overhead(input->on_device, lane) + device_bytes(input->on_device);
        }
        waves.back().push_back(input);
      }
    }
    return waves;
  }

  void decode_wave(Group wave, gpu::CodecLane& lane, Report& report) const {
    std::vector<DeviceImage*> images;
    for (InputImage* input : wave) images.push_back(&input->on_device);
    run_wave(images, lane, job_.pool, report);
    std::erase_if(wave, [](const InputImage* input) { return input->on_device.is_declined(); });
    std::vector<gpu::PitchedRows> surfaces;
    for (InputImage* input : wave) {
      in_the_name_of(*input,
                     [&](const ImageJob& job) { input->on_device.decoder->report_flaws(job); });
      const pixel::Surface& surface = input->on_device.surface;
      surfaces.push_back({surface.samples, surface.size() / surface.shape.height,
                          surface.row_bytes(), surface.shape.height});
    }
    const std::vector<std::shared_ptr<std::uint8_t>> kept = lane.keep(surfaces);
    for (std::size_t k = 0; k < wave.size(); ++k)
      wave[k]->result = {wave[k]->on_device.shape, 8, kept[k]};
  }

  const ImageJob& job_;
  std::vector<InputImage> inputs_;
};

}  // namespace

std::vector<DecodedImage> decode_images(const std::vector<ImageInput>& inputs,
                                        gpu::CodecDevice* device, const ImageJob& job) {
  Decoding decoding(job, inputs.size());
  decoding.open(inputs, device != nullptr);
  if (device != nullptr) {
    decoding.decode_on(*device);
  } else {
    decoding.decode_the_rest([](Pixels pixels) {
      const auto buffer = std::make_shared<Buffer>(std::move(pixels.samples));
      return std::shared_ptr<std::uint8_t>(buffer, buffer->data());
    });
  }
  return decoding.finish();
}

}  // namespace cudakit
