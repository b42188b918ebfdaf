#include "image/device_wave.hpp"

#include "pixel/wave.hpp"

namespace cudakit {
namespace {

using gpu::WaveMemory;
using Images = std::vector<DeviceImage*>;

DeviceBytes decoder_bytes(const DeviceImage& image) {
  return image.decoder ? image.decoder->bytes() : DeviceBytes{};
}

DeviceBytes encoder_bytes(const DeviceImage& image) {
  return image.encoder ? image.encoder->bytes() : DeviceBytes{};
}

std::size_t surface_bytes(const DeviceImage& image) {
  return std::max({image.is_fused ? 0 : WaveMemory::padded(image.surface.size()),
                   decoder_bytes(image).surface, encoder_bytes(image).surface});
}

/// Returns where the outcomes and the histograms are.
pixel::Wave run_pixel_stages(const Images& images, kernels::Phase pass, WaveMemory& memory) {
  memory.clear();
  pixel::Wave wave{};
  std::vector<pixel::ImageTask> tasks;
  for (const DeviceImage* image : images) {
    tasks.push_back({image->surface, wave.tiles, {}});
    if (pass == kernels::adjusting) tasks.back().tone = memory.send(image->brightener->table(8));
    wave.tiles += tasks.back().tiles();
  }
  wave.images = static_cast<unsigned>(images.size());
  wave.pass = pass;
  wave.tasks = memory.send<pixel::ImageTask>(tasks);
  wave.outcomes = memory.zeros<pixel::ImageOutcome>(images.size());
  if (pass == kernels::measuring)
    wave.histograms = memory.zeros<unsigned>(images.size() * pixel::histogram_counters);
  memory.run(wave);
  return wave;
}

/// The host chooses each image's tone from its histogram, and the pixels stay where they are.
void measure(Images images, WaveMemory& memory, ThreadPool& pool) {
  std::erase_if(images, [](DeviceImage* image) { return !image->brightener->awaits_histogram(); });
  if (images.empty()) return;
  const std::vector<unsigned> counts =
      memory.lane().fetch(run_pixel_stages(images, kernels::measuring, memory).histograms,
                          images.size() * pixel::histogram_counters);
  pool.for_ranges(images.size(), 16, [&](std::size_t from, std::size_t count) {
    for (std::size_t k = from; k < from + count; ++k) {
      Histogram histogram(8, images[k]->surface.shape.channels);
      std::copy_n(&counts[k * pixel::histogram_counters], histogram.counts().size(),
                  histogram.counts().begin());
      images[k]->brightener->learn(std::move(histogram));
    }
  });
}

void adjust(const Images& images, WaveMemory& memory) {
  const std::vector<pixel::ImageOutcome> outcomes = memory.lane().fetch(
      run_pixel_stages(images, kernels::adjusting, memory).outcomes, images.size());
  for (std::size_t k = 0; k < images.size(); ++k) {
    images[k]->effect = outcomes[k].effect;
    if (images[k]->must_be_opaque && outcomes[k].has_transparency != 0)
      images[k]->why_declined = "it has transparency";
  }
}

/// False if none is left.
bool drop_declined(Images& images) {
  std::erase_if(images, [](const DeviceImage* image) { return image->is_declined(); });
  return !images.empty();
}

Rope as_surface(const Pixels& pixels, const pixel::Surface& surface) {
  static constexpr std::uint8_t padding[pixel::chunk_bytes] = {};
  Rope rows;
  for (std::size_t y = 0; y < pixels.shape.height; ++y) {
    rows.refer({pixels.row(y), pixels.row_bytes()});
    rows.refer({padding, surface.size() / pixels.shape.height - pixels.row_bytes()});
  }
  return rows;
}

/// The surfaces lie where they are sent, so that all go in a few large copies.
void encode_pictures(std::span<DeviceImage* const> images, WaveMemory& memory) {
  for (DeviceImage* image : images) {
    if (!image->picture) throw std::logic_error("an image has neither a decoder nor a picture");
    image->surface.samples = memory.send(as_surface(image->picture->pixels, image->surface),
                                         surface_bytes(*image) - ByteStream::padding);
  }
  images[0]->encoder->codec.run(images, kernels::encoder_pass, memory);
}

}  // namespace

WaveKind wave_kind(const DeviceImage& image) {
  if (!image.decoder) return {};
  return {&image.decoder->codec, image.decoder->variant(), image.is_fused};
}

std::size_t device_bytes(const DeviceImage& image) {
  const DeviceBytes in = decoder_bytes(image);
  const DeviceBytes out = encoder_bytes(image);
  if (image.is_fused)
    return in.own + out.own + std::max(in.scratch, out.scratch) + surface_bytes(image);
  constexpr std::size_t between = sizeof(pixel::ImageTask) + sizeof(pixel::ImageOutcome) +
                                  pixel::histogram_counters * sizeof(unsigned);
  static_assert(between >= WaveMemory::tone_bytes(8));
  return surface_bytes(image) + std::max({in.own + in.scratch, between, out.own + out.scratch});
}

std::size_t wave_overhead(const DeviceImage& image, const gpu::CodecLane& lane) {
  return std::max(image.decoder ? image.decoder->codec.wave_overhead(lane) : 0,
                  image.encoder ? image.encoder->codec.wave_overhead(lane) : 0);
}

void run_wave(std::span<DeviceImage* const> images, gpu::CodecLane& lane, ThreadPool& pool,
              Report& report) {
  const DeviceImage& first = *images[0];
  std::size_t bytes = wave_overhead(first, lane);
  for (DeviceImage* image : images) {
    bytes += device_bytes(*image);
    image->why_declined.clear();
  }
  WaveMemory memory(lane, bytes, pool, report);
  if (!first.decoder) return encode_pictures(images, memory);
  if (first.is_fused) return first.decoder->codec.run(images, kernels::fused_pass, memory);

  for (DeviceImage* image : images)
    image->surface.samples =
        memory.scratch<std::uint8_t>(surface_bytes(*image) - ByteStream::padding);
  memory.keep_scratch();
  first.decoder->codec.run(images, kernels::decoder_pass, memory);
  Images sound(images.begin(), images.end());
  if (!drop_declined(sound)) return;
  for (DeviceImage* image : sound) image->is_decoded = true;
  measure(sound, memory, pool);
  if (!first.encoder) return;
  adjust(sound, memory);
  if (!drop_declined(sound)) return;
  memory.clear();
  first.encoder->codec.run(sound, kernels::encoder_pass, memory);
}

}  // namespace cudakit
