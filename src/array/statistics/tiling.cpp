#include "array/statistics/tiling.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "core/extremes.hpp"

namespace cudakit {
namespace {

/// One dimension of a copy between two layouts.
struct Run {
  std::uint64_t count;
  std::uint64_t from_step;
  std::uint64_t to_step;
};

/// Calls `visit(from, to)` at every combination of the runs, the last of which is the outermost.
template <class Visit>
void for_each_corner(std::span<const Run> runs, std::uint64_t from, std::uint64_t to,
                     const Visit& visit) {
  if (runs.empty()) return visit(from, to);
  const Run run = runs.back();
  for (std::uint64_t k = 0; k < run.count; ++k)
    for_each_corner(runs.first(runs.size() - 1), from + k * run.from_step, to + k * run.to_step,
                    visit);
}

/// The two innermost runs are copied in squares, whose rows stay in the cache on both sides.
template <class Word>
void copy_rearranged(std::span<const Run> runs, const std::uint8_t* from_bytes,
                     std::uint8_t* to_bytes) {
  constexpr std::uint64_t side = 32;
  Run inner = runs[0];
  Run outer = runs[1];
  if (inner.count < side && outer.count > inner.count) std::swap(inner, outer);
  // Lines a power of two apart compete for one set of the cache, which holds about eight.
  const std::uint64_t inner_side =
      outer.count < 8 ? 8 * side : (inner.to_step * sizeof(Word) < 1024 ? side : 8);
  for_each_corner(runs.subspan(2), 0, 0, [=](std::uint64_t from_corner, std::uint64_t to_corner) {
    for (std::uint64_t top = 0; top < outer.count; top += side) {
      for (std::uint64_t left = 0; left < inner.count; left += inner_side) {
        const std::uint64_t right = std::min(left + inner_side, inner.count);
        for (std::uint64_t row = top; row < std::min(top + side, outer.count); ++row) {
          const std::uint8_t* from =
              from_bytes + (from_corner + row * outer.from_step) * sizeof(Word);
          std::uint8_t* to = to_bytes + (to_corner + row * outer.to_step) * sizeof(Word);
          for (std::uint64_t k = left; k < right; ++k)
            std::memcpy(to + k * inner.to_step * sizeof(Word),
                        from + k * inner.from_step * sizeof(Word), sizeof(Word));
        }
      }
    }
  });
}

}  // namespace

std::vector<bool> reduced_axes(const std::vector<int>& axes, const Shape& shape,
                               const std::string& name) {
  std::vector<bool> reduced(shape.size());
  for (const int axis : axes) {
    const std::ptrdiff_t place = axis < 0 ? axis + std::ssize(shape) : axis;
    if (place < 0 || place >= std::ssize(shape))
      fail("@axis {}: {} has no such axis; its shape is {}", axis, name,
           format_shape({.shape = shape}));
    if (reduced[static_cast<std::size_t>(place)])
      fail_usage("@axis {}: that axis is given twice", axis);
    reduced[static_cast<std::size_t>(place)] = true;
  }
  return reduced;
}

Shape without_axes(const Shape& shape, const std::vector<bool>& reduced) {
  Shape left;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (!reduced[k]) left.push_back(shape[k]);
  }
  return left;
}

Tiling::Tiling(const Shape& shape, const std::vector<bool>& reduced, std::size_t block_elements,
               std::size_t most_lines) {
  std::uint64_t step = 1;
  for (std::size_t k = shape.size(); k-- > 0; step *= shape[k]) {
    if (shape[k] == 1) continue;
    if (axes_.empty() || axes_.back().is_reduced != reduced[k])
      axes_.push_back({reduced[k], 1, step, total(reduced[k]), 1});
    axes_.back().length *= shape[k];
  }
  if (axes_.empty()) axes_.push_back({true, 1, 1, 1, 1});
  // From the inside out, so that the reads are long. Past an axis that is cut, those of its kind
  // have an extent of 1, so that a block's lines and places are consecutive.
  std::array<std::uint64_t, 2> room{most_lines, block_elements};
  for (Axis& axis : axes_) {
    std::uint64_t& own_room = room[axis.is_reduced ? 1 : 0];
    axis.extent = std::min({axis.length, own_room, block_elements});
    own_room = axis.extent < axis.length ? 1 : own_room / axis.extent;
    block_elements /= axis.extent;
  }
}

std::uint64_t Tiling::total(bool reduced) const {
  std::uint64_t count = 1;
  for (const Axis& axis : axes_) count *= axis.is_reduced == reduced ? axis.length : 1;
  return count;
}

std::uint64_t Tiling::pieces(bool reduced) const {
  std::uint64_t count = 1;
  for (const Axis& axis : axes_)
    count *= axis.is_reduced == reduced ? divide_up(axis.length, axis.extent) : 1;
  return count;
}

Tiling::Range Tiling::range_of(bool reduced, std::uint64_t piece) const {
  Range range;
  for (const Axis& axis : axes_) {
    if (axis.is_reduced != reduced) continue;
    const std::uint64_t cuts = divide_up(axis.length, axis.extent);
    const std::uint64_t start = piece % cuts * axis.extent;
    piece /= cuts;
    range.first += start * axis.own_step;
    range.count *= std::min(axis.extent, axis.length - start);
  }
  return range;
}

std::uint8_t* Tiling::read(Source& source, const Block& block, Order order, std::uint8_t* buffer,
                           std::uint8_t* other) const {
  const std::size_t size = size_of(source.outline().dtype);
  const bool by_line = order == Order::line_by_line;
  std::vector<Run> reads;
  std::vector<Run> moves;
  std::uint64_t corner = 0;
  std::uint64_t elements = 1;
  std::uint64_t unbroken = 1;
  for (const Axis& axis : axes_) {
    const std::uint64_t start =
        (axis.is_reduced ? block.places : block.lines).first / axis.own_step % axis.length;
    const std::uint64_t extent = std::min(axis.extent, axis.length - start);
    corner += start * axis.step;
    if (extent == 1) continue;
    if (axis.step == unbroken) {
      unbroken *= extent;
    } else {
      reads.push_back({extent, axis.step, elements});
    }
    const std::uint64_t spacing =
        axis.is_reduced == by_line ? 1 : (by_line ? block.places : block.lines).count;
    moves.push_back({extent, elements, axis.own_step * spacing});
    elements *= extent;
  }
  for_each_corner(reads, corner, 0, [&](std::uint64_t from, std::uint64_t to) {
    source.read(from, unbroken, buffer + to * size);
  });
  if (std::ranges::all_of(moves, [](const Run& run) { return run.from_step == run.to_step; }))
    return buffer;
  with_type(source.outline().dtype,
            [&]<class T>(T) { copy_rearranged<BitsOf<T>>(moves, buffer, other); });
  return other;
}

}  // namespace cudakit
