#include "image/device_wave.hpp"

#include "pixel/stage_table.hpp"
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

/// The largest of the images that the stages make on the way to the encoder.
std::size_t staged_bytes(const DeviceImage& image) {
  if (!image.needs_stages) return 0;
  const Delivery& delivery = image.delivery;
  const ImageShape flattened = delivery.flattened(image.shape);
  const bool has_full_size = image.brightener->needs_miniature() ||
                             is_local(image.brightener->adjustment()) || flattened != image.shape;
  std::size_t most = 0;
  for (const ImageShape shape :
       {has_full_size ? image.shape : ImageShape{}, has_full_size ? flattened : ImageShape{},
        delivery.shrunk(flattened), delivery.delivered(image.shape)})
    most = std::max(most, pixel::Surface{nullptr, shape}.size());
  return std::max(WaveMemory::padded(most), encoder_bytes(image).surface);
}

std::size_t surface_bytes(const DeviceImage& image) {
  return std::max(
      {image.is_fused ? 0 : WaveMemory::padded(pixel::Surface{nullptr, image.shape}.size()),
       decoder_bytes(image).surface, encoder_bytes(image).surface, staged_bytes(image)});
}

template <class Test>
Images those_that(Images images, const Test& test) {
  std::erase_if(images, [&](const DeviceImage* image) { return !test(*image); });
  return images;
}

/// Where the channels share a gain, a stage gives the tone, and a table only looks for
/// transparency.
const ToneTable& table_for(const DeviceImage& image) {
  static const ToneTable unchanged({}, 8);
  return shares_gain(image.brightener->adjustment(), image.shape.channels)
             ? unchanged
             : image.brightener->table(8);
}

/// Returns where the outcomes and the histograms are.
pixel::Wave run_on_surfaces(const Images& images, kernels::Phase pass, WaveMemory& memory) {
  memory.clear();
  pixel::Wave wave{};
  std::vector<pixel::ImageTask> tasks;
  for (const DeviceImage* image : images) {
    tasks.push_back({image->surface, wave.tiles, {}});
    if (pass == kernels::adjusting) tasks.back().tone = memory.send(table_for(*image));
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

std::vector<Histogram> count_surfaces(const Images& images, WaveMemory& memory) {
  std::vector<Histogram> histograms;
  if (images.empty()) return histograms;
  const std::vector<unsigned> counts =
      memory.lane().fetch(run_on_surfaces(images, kernels::measuring, memory).histograms,
                          images.size() * pixel::histogram_counters);
  for (std::size_t k = 0; k < images.size(); ++k) {
    const std::span<std::uint64_t> own =
        histograms.emplace_back(8, images[k]->shape.channels).counts();
    std::copy_n(&counts[k * pixel::histogram_counters], own.size(), own.begin());
  }
  return histograms;
}

void apply_tables(const Images& images, WaveMemory& memory) {
  if (images.empty()) return;
  const std::vector<pixel::ImageOutcome> outcomes = memory.lane().fetch(
      run_on_surfaces(images, kernels::adjusting, memory).outcomes, images.size());
  for (std::size_t k = 0; k < images.size(); ++k) {
    images[k]->effect = outcomes[k].effect;
    if (images[k]->must_be_opaque && outcomes[k].has_transparency != 0)
      images[k]->why_declined = "it has transparency";
  }
}

pixel::View view_of(const pixel::Surface& surface) {
  return {surface.samples, std::size_t{surface.chunks_in_row()} * pixel::chunk_bytes, surface.shape,
          8};
}

/// One launch of a stage, for each step whose two views have their memory.
std::vector<kernels::ToneEffect> launch(const std::vector<Step*>& steps, WaveMemory& memory) {
  pixel::TileWave wave{};
  wave.images = static_cast<unsigned>(steps.size());
  wave.stage = steps[0]->stage;
  auto* effects = memory.zeros<kernels::ToneEffect>(steps.size());
  std::vector<pixel::Task> tasks;
  std::vector<unsigned> first_tiles;
  for (const Step* step : steps) {
    pixel::Task& task = tasks.emplace_back(step->task);
    task.effect = effects + first_tiles.size();
    for (unsigned k = 0; k < pixel::Task::most_tables; ++k) {
      if (step->table_bytes[k] > 0)
        task.tables[k] = memory.send_table(task.tables[k], step->table_bytes[k]);
    }
    first_tiles.push_back(wave.tiles);
    wave.tiles += pixel::stage_table[wave.stage].on_gpu.count(task.out.shape);
  }
  wave.tasks = memory.send<pixel::Task>(tasks);
  wave.first_tiles = memory.send<unsigned>(first_tiles);
  memory.run(wave);
  return memory.lane().fetch(effects, steps.size());
}

/// Takes each surface through the stages of its own edit, with one launch for each stage.
void apply_edits(const Images& images, Edit (*edit_of)(const DeviceImage&), WaveMemory& memory) {
  std::vector<std::vector<Step>> plans;
  for (const DeviceImage* image : images)
    plans.push_back(plan_steps(edit_of(*image), image->surface.shape, 8));
  for (unsigned stage = 0; stage < pixel::stage_table.size(); ++stage) {
    std::vector<Step*> steps;
    Images takers;
    for (std::size_t k = 0; k < images.size(); ++k) {
      const auto step = std::ranges::find(plans[k], stage, &Step::stage);
      if (step == plans[k].end()) continue;
      DeviceImage& image = *takers.emplace_back(images[k]);
      step->task.in = view_of(image.surface);
      image.surface.shape = step->task.out.shape;
      if (!pixel::stage_table[stage].works_in_place) std::swap(image.surface.samples, image.spare);
      step->task.out = view_of(image.surface);
      steps.push_back(&*step);
    }
    if (steps.empty()) continue;
    memory.clear();
    const std::vector<kernels::ToneEffect> effects = launch(steps, memory);
    for (std::size_t k = 0; k < takers.size(); ++k) {
      takers[k]->effect.clipped += effects[k].clipped;
      takers[k]->effect.changed |= effects[k].changed;
    }
  }
}

/// Empty for an image that needs none.
std::vector<Pixels> take_miniatures(const Images& images, WaveMemory& memory) {
  memory.clear();
  std::vector<Pixels> miniatures(images.size());
  std::vector<Step> steps(images.size());
  std::vector<Step*> needed;
  std::vector<gpu::Download> downloads;
  for (std::size_t k = 0; k < images.size(); ++k) {
    if (!images[k]->brightener->needs_miniature()) continue;
    steps[k] = plan_steps({.takes_miniature = true}, images[k]->shape, 8).at(0);
    pixel::Task& task = needed.emplace_back(&steps[k])->task;
    miniatures[k] = Pixels::allocate(task.out.shape, 8);
    task.in = view_of(images[k]->surface);
    task.out = miniatures[k].view();
    task.out.samples = memory.scratch<std::uint8_t>(miniatures[k].samples.size());
    downloads.push_back({task.out.samples, miniatures[k].samples.span()});
  }
  if (needed.empty()) return miniatures;
  launch(needed, memory);
  memory.lane().download(downloads);
  return miniatures;
}

/// The host chooses each image's adjustment, and the pixels stay where they are.
void survey(const Images& images, WaveMemory& memory, ThreadPool& pool) {
  std::vector<Histogram> histograms = count_surfaces(images, memory);
  std::vector<Pixels> miniatures = take_miniatures(images, memory);
  pool.for_ranges(images.size(), images.empty() || images[0]->needs_stages ? 1 : 16,
                  [&](std::size_t from, std::size_t count) {
                    for (std::size_t k = from; k < from + count; ++k) {
                      try {
                        images[k]->brightener->learn(
                            {std::move(histograms[k]), std::move(miniatures[k])}, pool);
                      } catch (const Error& error) {
                        images[k]->why_declined = error.what();
                      }
                    }
                  });
}

void adjust(const Images& images, WaveMemory& memory) {
  apply_tables(those_that(images,
                          [](const DeviceImage& image) {
                            const Adjustment& adjustment = image.brightener->adjustment();
                            return image.must_be_opaque ||
                                   (has_stops(adjustment)
                                        ? !shares_gain(adjustment, image.shape.channels)
                                        : adjustment != Adjustment{});
                          }),
               memory);
  apply_edits(
      images, [](const DeviceImage& image) { return image.brightener->edit(image.shape, 8); },
      memory);
  const Images unknown = those_that(
      images, [](const DeviceImage& image) { return image.brightener->awaits_result(); });
  const std::vector<Histogram> results = count_surfaces(unknown, memory);
  for (std::size_t k = 0; k < unknown.size(); ++k)
    unknown[k]->brightener->learn_result(results[k], unknown[k]->effect.clipped);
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
  const std::size_t for_stages = image.needs_stages ? most_table_bytes(image.shape) : 0;
  return surface_bytes(image) + staged_bytes(image) +
         std::max({in.own + in.scratch, between + for_stages, out.own + out.scratch});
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
    image->surface = {nullptr, image->shape};
    image->effect = {};
  }
  WaveMemory memory(lane, bytes, pool, report);
  if (!first.decoder) return encode_pictures(images, memory);
  if (first.is_fused) return first.decoder->codec.run(images, kernels::fused_pass, memory);

  for (DeviceImage* image : images) {
    image->surface.samples =
        memory.scratch<std::uint8_t>(surface_bytes(*image) - ByteStream::padding);
    if (image->needs_stages)
      image->spare = memory.scratch<std::uint8_t>(staged_bytes(*image) - ByteStream::padding);
  }
  memory.keep_scratch();
  first.decoder->codec.run(images, kernels::decoder_pass, memory);
  Images sound(images.begin(), images.end());
  if (!drop_declined(sound)) return;
  for (DeviceImage* image : sound) image->is_decoded = true;
  survey(
      those_that(sound, [](const DeviceImage& image) { return image.brightener->awaits_survey(); }),
      memory, pool);
  if (!drop_declined(sound)) return;
  adjust(those_that(sound,
                    [](const DeviceImage& image) {
                      return image.encoder || image.brightener->awaits_result();
                    }),
         memory);
  if (!first.encoder || !drop_declined(sound)) return;
  apply_edits(
      sound, [](const DeviceImage& image) { return Edit{.delivery = image.delivery}; }, memory);
  memory.clear();
  first.encoder->codec.run(sound, kernels::encoder_pass, memory);
}

}  // namespace cudakit
