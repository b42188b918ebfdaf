#include "core/png/wave_layout.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/deflate/inflater.hpp"

namespace cudakit::png {
namespace {

/// Room for the tables of 8 and of 16 bits.
constexpr std::array<std::size_t, 2> table_bytes{1 << 8, 2 << 16};
constexpr std::size_t record_bytes = sizeof(ImageTask) + sizeof(ImageOutcome);

/// Keeps every buffer aligned, and readable a little past its end.
std::size_t padded(std::size_t bytes) {
  return divide_up(bytes + Words::padding, 16) * 16;
}

struct Sizes {
  std::size_t pitch;
  std::size_t pieces;
  std::size_t stream;
  std::size_t filtered;
  std::size_t pixels;

  explicit Sizes(const Work& work)
      : pitch(work.entry == Entry::pixels ? work.row_bytes()
                                          : divide_up(work.row_bytes(), chunk_bytes) * chunk_bytes),
        pieces(divide_up(work.filtered_size(), deflate::piece_size)),
        // Whoever inflates it: that is a matter of timing, and must not decide what fits.
        stream(padded(work.stream_size)),
        filtered(padded(work.filtered_size() + pieces * deflate::piece_slack)),
        // The extra row passes from one band of the unfilter stage to the next.
        pixels(std::max(
            {filtered, padded(pitch * (work.shape.height + 1)),
             padded(sizeof(deflate::Inflater::Listed) *
                    deflate::Inflater::most_listed(work.stream_size, work.filtered_size()))})) {}
};

}  // namespace

std::size_t Work::device_bytes() const {
  const Sizes sizes(*this);
  return record_bytes + sizes.pieces * sizeof(deflate::CompressedPiece) + sizes.stream +
         sizes.filtered + sizes.pixels;
}

std::size_t wave_overhead(unsigned teams) {
  return table_bytes[0] + table_bytes[1] + padded(0) * 3 + teams * sizeof(deflate::Cells);
}

WaveLayout::WaveLayout(std::span<const Work> images, unsigned teams, std::uint8_t* memory)
    : wave{},
      records(padded(table_bytes[0] + table_bytes[1] + images.size() * record_bytes +
                     sizeof *wave.next_piece)) {
  std::uint8_t* free = memory + records.size();
  const auto take = [&](std::size_t bytes) { return std::exchange(free, free + bytes); };
  std::array<const ToneTable*, 2> tables{};
  for (const Work& work : images) {
    const Sizes sizes(work);
    const std::size_t wide = work.depth / 16;
    if (work.table != nullptr) tables[wide] = work.table;
    tasks.push_back({work.entry,
                     work.continues,
                     work.is_last,
                     work.shape.height,
                     static_cast<unsigned>(work.row_bytes()),
                     static_cast<unsigned>(sizes.pitch),
                     work.shape.channels,
                     work.depth / 8,
                     wave.rows,
                     wave.pieces,
                     memory + wide * table_bytes[0],
                     work.table != nullptr ? work.table->kept() : KeptRange{},
                     {reinterpret_cast<const std::uint32_t*>(take(sizes.stream)),
                      static_cast<unsigned>(work.stream_size)},
                     take(sizes.filtered),
                     take(sizes.pixels)});
    wave.rows += work.shape.height;
    wave.pieces += static_cast<unsigned>(sizes.pieces);
  }
  wave.images = static_cast<unsigned>(images.size());
  wave.teams = std::min(teams, wave.pieces);
  wave.scratch = reinterpret_cast<deflate::Cells*>(take(wave.teams * sizeof(deflate::Cells)));
  wave.compressed = reinterpret_cast<deflate::CompressedPiece*>(free);

  std::size_t at = 0;
  for (std::size_t k = 0; k < tables.size(); at += table_bytes[k++]) {
    if (tables[k] != nullptr) std::memcpy(&records[at], tables[k]->entries(), table_bytes[k]);
  }
  std::memcpy(&records[at], tasks.data(), tasks.size() * sizeof(ImageTask));
  wave.tasks = reinterpret_cast<const ImageTask*>(memory + at);
  wave.outcomes = reinterpret_cast<ImageOutcome*>(memory + at + tasks.size() * sizeof(ImageTask));
  wave.next_piece = reinterpret_cast<unsigned*>(wave.outcomes + tasks.size());
}

std::uint8_t* WaveLayout::input_of(std::size_t image) const {
  const ImageTask& task = tasks[image];
  if (task.entry == Entry::pixels) return task.pixels;
  return task.entry == Entry::filtered ? task.filtered : task.filtered - padded(task.stream.size);
}

}  // namespace cudakit::png
