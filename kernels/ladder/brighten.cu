// brighten-image. The arithmetic is a table that the host has built, so a kernel only looks each
// colour sample up, passes alpha through, and counts the samples that clip.
// array/brighten.cu has the last rung.
#include "block/packs.cuh"
#include "block/tone_look_up.cuh"

namespace cudakit::kernels {
namespace {

// Rung 1: a 2-D grid, one thread a pixel. Easy to picture, but every access is a single byte.
template <class Sample>
__global__ void __launch_bounds__(largest_block)
    pixel(const Sample* in, Sample* out, ImageShape shape, DeviceTone tone) {
  ToneLookUp<Sample> look_up(tone);
  const std::size_t x = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::size_t y = std::size_t{blockIdx.y} * blockDim.y + threadIdx.y;
  if (x < shape.width && y < shape.height) {
    const std::size_t first = (y * shape.width + x) * shape.channels;
    for (unsigned channel = 0; channel < shape.channels; ++channel) {
      out[first + channel] = look_up(in[first + channel], is_alpha(channel, shape.channels));
    }
  }
  look_up.flush(tone.clipped);
}

// Rung 2: rows and pixels do not matter to a table, so treat the image as one long array, and move
// four samples (a uchar4) in each access.
template <class Sample>
__global__ void __launch_bounds__(largest_block)
    four_samples(const Sample* in, Sample* out, ImageShape shape, DeviceTone tone) {
  ToneLookUp<Sample> look_up(tone);
  const PackedRange<Sample, 4 * sizeof(Sample)> range(sample_count(shape), in, out);
  for (std::size_t i = thread_in_grid(); i < range.count(); i += threads_in_grid()) {
    auto four = range.packs(in)[i];
    for (unsigned k = 0; k < 4; ++k) {
      four.items[k] = look_up(four.items[k], is_alpha(range.head() + k, shape.channels));
    }
    range.packs(out)[i] = four;
  }
  range.for_each_unpacked(
      [&](std::size_t i) { out[i] = look_up(in[i], is_alpha(i, shape.channels)); });
  look_up.flush(tone.clipped);
}

}  // namespace

BrightenKernel brighten_rung(std::string_view name, DType samples) {
  return with_sample(size_of(samples), [&]<class Sample>(Sample) {
    if (name == "pixel") return BrightenKernel::of(pixel<Sample>);
    if (name == "uchar4") return BrightenKernel::of(four_samples<Sample>);
    return name == "vector" ? vector_brighten(samples) : BrightenKernel{};
  });
}

}  // namespace cudakit::kernels
