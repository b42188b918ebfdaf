#include "image/formats/png/wave_layout.hpp"

#include "base/byte_order.hpp"
#include "codec/deflate/inflater.hpp"
#include "image/formats/png/zlib_stream.hpp"

namespace cudakit::png {
namespace {

constexpr auto padded = gpu::WaveMemory::padded;

struct Sizes {
  std::size_t pitch;
  std::size_t pieces;
  std::size_t filtered;
  std::size_t pixels;

  explicit Sizes(const Work& work)
      : pitch(work.entry == Entry::pixels ? work.row_bytes()
                                          : divide_up(work.row_bytes(), chunk_bytes) * chunk_bytes),
        pieces(divide_up(work.filtered_size(), deflate::piece_size)),
        filtered(work.filtered_size() + pieces * deflate::piece_slack),
        // The extra row passes from one band of the unfilter stage to the next.
        pixels(std::max(
            {filtered, pitch * (work.shape.height + 1),
             sizeof(deflate::Inflater::Listed) *
                 deflate::Inflater::most_listed(work.stream_size, work.filtered_size())})) {}
};

/// Each that compresses needs its scratch, for which an eighth of the memory may go.
unsigned most_teams(const gpu::CodecLane& lane) {
  return static_cast<unsigned>(
      std::clamp<std::size_t>(lane.capacity() / 8 / sizeof(deflate::Cells), 1,
                              deflate_teams_resident * lane.multiprocessors()));
}

}  // namespace

DeviceBytes Work::bytes() const {
  const Sizes sizes(*this);
  // The stream counts whoever inflates it: that is a matter of timing, and must not decide what
  // fits.
  return {
      sizeof(ImageTask) + sizeof(ImageOutcome) + sizes.pieces * sizeof(deflate::CompressedPiece) +
          (brightener != nullptr ? gpu::WaveMemory::tone_bytes(depth) : 0) + padded(stream_size),
      padded(sizes.filtered), padded(sizes.pixels)};
}

std::size_t Work::device_bytes() const {
  const auto [own, scratch, pixels] = bytes();
  return own + scratch + pixels;
}

std::size_t wave_overhead(const gpu::CodecLane& lane) {
  constexpr std::size_t arrays = 5;
  return 2 * arrays * padded(0) + most_teams(lane) * sizeof(deflate::Cells);
}

std::vector<Deflated> run_pass(std::span<const Work> images, kernels::Phase pass,
                               gpu::WaveMemory& memory) {
  gpu::CodecLane& lane = memory.lane();
  Wave wave{};
  std::vector<ImageTask> tasks;
  for (const Work& work : images) {
    const Sizes sizes(work);
    const auto buffer = [&](Entry filled_at, std::size_t size) {
      return work.entry == filled_at ? memory.send(*work.input, size)
                                     : memory.scratch<std::uint8_t>(size);
    };
    tasks.push_back(
        {work.entry,
         work.continues,
         work.is_last,
         work.shape.height,
         static_cast<unsigned>(work.row_bytes()),
         static_cast<unsigned>(sizes.pitch),
         work.shape.channels,
         work.depth / 8,
         wave.rows,
         wave.pieces,
         pass == kernels::fused_pass ? memory.send(work.brightener->table(work.depth))
                                     : kernels::ImageTone{},
         {reinterpret_cast<const std::uint32_t*>(buffer(Entry::stream, work.stream_size)),
          static_cast<unsigned>(work.stream_size)},
         buffer(Entry::filtered, sizes.filtered),
         work.surface != nullptr ? work.surface : buffer(Entry::pixels, sizes.pixels)});
    wave.rows += work.shape.height;
    wave.pieces += static_cast<unsigned>(sizes.pieces);
  }
  wave.images = static_cast<unsigned>(images.size());
  wave.teams = std::min(most_teams(lane), wave.pieces);
  wave.outcomes = memory.zeros<ImageOutcome>(wave.images);
  wave.next_piece = memory.zeros<unsigned>(1);
  wave.scratch = memory.scratch<deflate::Cells>(wave.teams);
  wave.compressed = memory.scratch<deflate::CompressedPiece>(wave.pieces);
  wave.tasks = memory.send<ImageTask>(tasks);
  wave.pass = pass;
  memory.run(wave);

  std::vector<Deflated> results;
  for (const ImageOutcome& outcome : lane.fetch(wave.outcomes, wave.images))
    results.push_back({outcome, tasks[results.size()].filtered});
  return results;
}

std::vector<Deflated> run_wave(std::span<const Work> images, kernels::Phase pass,
                               gpu::CodecLane& lane, ThreadPool& pool, Report& report) {
  std::size_t bytes = wave_overhead(lane);
  for (const Work& work : images) bytes += work.device_bytes();
  gpu::WaveMemory memory(lane, bytes, pool, report);
  return run_pass(images, pass, memory);
}

StreamPart::StreamPart(const Work& work, const Deflated& deflated, std::uint32_t adler) {
  const std::string_view header = work.continues ? "" : zlib_header;
  const std::string checksum = work.is_last ? big_endian(adler, adler_bytes) : "";
  bytes = Buffer(header.size() + deflated.outcome.size + checksum.size());
  middle = {deflated.data, bytes.span().subspan(header.size(), deflated.outcome.size)};
  std::ranges::copy(header, bytes.data());
  std::ranges::copy(checksum, bytes.span().last(checksum.size()).begin());
}

}  // namespace cudakit::png
