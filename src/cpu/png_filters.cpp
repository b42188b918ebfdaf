#include "cpu/png_filters.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/png_filters.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Costs = std::array<std::uint64_t, filter_count>;

/// `current` is the row that holds the unfiltered bytes to the left.
HWY_INLINE Neighbours neighbours_at(const Row& row, const std::uint8_t* current, std::size_t i) {
  if (i < row.pixel_bytes) return {0, row.above[i], 0};
  return {current[i - row.pixel_bytes], row.above[i], row.above[i - row.pixel_bytes]};
}

// Each vector_* function starts after the first pixel, and returns where it stopped.
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

std::size_t vector_costs(const Row& row, Costs& /*costs*/) {
  return row.pixel_bytes;
}

std::size_t vector_filter(Filter /*filter*/, const Row& row, std::uint8_t* /*out*/) {
  return row.pixel_bytes;
}

std::size_t vector_unfilter(Filter /*filter*/, const Row& row, std::uint8_t* /*out*/) {
  return row.pixel_bytes;
}

#else

using ByteTag = hn::ScalableTag<std::uint8_t>;
using ByteVector = hn::Vec<ByteTag>;

HWY_INLINE ByteVector distance(ByteVector a, ByteVector b) {
  return hn::Sub(hn::Max(a, b), hn::Min(a, b));
}

HWY_INLINE ByteVector residuals(Filter filter, const Row& row, std::size_t i) {
  const ByteTag tag;
  const auto bytes = hn::LoadU(tag, row.bytes + i);
  const auto left = hn::LoadU(tag, row.bytes + i - row.pixel_bytes);
  const auto above = hn::LoadU(tag, row.above + i);
  if (filter == Filter::none) return bytes;
  if (filter == Filter::sub) return hn::Sub(bytes, left);
  if (filter == Filter::up) return hn::Sub(bytes, above);
  if (filter == Filter::average) {
    const auto rounded_up = hn::And(hn::Xor(left, above), hn::Set(tag, 1));
    return hn::Sub(bytes, hn::Sub(hn::AverageRound(left, above), rounded_up));
  }
  // Paeth within 8 bits: the corner can win only if it lies between the other two.
  const auto corner = hn::LoadU(tag, row.above + i - row.pixel_bytes);
  const auto from_left = distance(above, corner);
  const auto from_above = distance(left, corner);
  const auto nearer = hn::IfThenElse(hn::Gt(from_left, from_above), above, left);
  const auto between = hn::Xor(hn::Gt(left, corner), hn::Gt(above, corner));
  const auto corner_nearest =
      hn::Lt(distance(from_left, from_above), hn::Min(from_left, from_above));
  return hn::Sub(bytes, hn::IfThenElse(hn::And(between, corner_nearest), corner, nearer));
}

std::size_t vector_costs(const Row& row, Costs& costs) {
  const hn::ScalableTag<std::uint64_t> wide;
  const std::size_t lanes = hn::Lanes(ByteTag());
  hn::Vec<decltype(wide)> sums[filter_count];
  for (auto& sum : sums) sum = hn::Zero(wide);
  std::size_t i = row.pixel_bytes;
  for (; i + lanes <= row.size; i += lanes) {
    HWY_UNROLL(5)
    for (unsigned k = 0; k < filter_count; ++k) {
      const auto bytes = residuals(static_cast<Filter>(k), row, i);
      sums[k] = hn::Add(sums[k], hn::SumsOf8(hn::Min(bytes, hn::Sub(hn::Zero(ByteTag()), bytes))));
    }
  }
  for (unsigned k = 0; k < filter_count; ++k)
    costs[k] += hn::GetLane(hn::SumOfLanes(wide, sums[k]));
  return i;
}

std::size_t vector_filter(Filter filter, const Row& rows, std::uint8_t* out) {
  const Row row = rows;  // A copy, which writes to `out` cannot alias.
  const std::size_t lanes = hn::Lanes(ByteTag());
  std::size_t i = row.pixel_bytes;
  for (; i + lanes <= row.size; i += lanes)
    hn::StoreU(residuals(filter, row, i), ByteTag(), out + i);
  return i;
}

/// Each pixel needs the one before, so a vector holds just one pixel, and what counts is the length
/// of the chain of instructions from `left` to the next `left`.
template <Filter Kind, std::size_t PixelBytes>
void unfilter_pixels(const Row row, std::uint8_t* out) {
  const hn::Full64<std::uint8_t> narrow;
  const hn::Full128<std::int16_t> wide;
  auto left = hn::PromoteTo(wide, hn::LoadU(narrow, out));
  auto corner = hn::PromoteTo(wide, hn::LoadU(narrow, row.above));
  for (std::size_t i = PixelBytes; i < row.size; i += PixelBytes) {
    const auto above = hn::PromoteTo(wide, hn::LoadU(narrow, row.above + i));
    auto prediction = left;
    if constexpr (Kind == Filter::average) prediction = hn::ShiftRight<1>(hn::Add(left, above));
    if constexpr (Kind == Filter::paeth) {
      // The corner wins where it lies in the middle third between the other two.
      const auto pivot = hn::Sub(hn::Sub(hn::Add(hn::Add(corner, corner), corner), above), left);
      const auto low = hn::Min(left, above);
      const auto high = hn::Max(left, above);
      prediction = hn::IfThenElse(hn::Gt(pivot, low),
                                  hn::IfThenElse(hn::Gt(high, pivot), corner, low), high);
      corner = above;
    }
    // Added as bytes, so that the sum wraps with no further instruction.
    const hn::Full128<std::uint8_t> bytes;
    const auto filtered = hn::PromoteTo(wide, hn::LoadU(narrow, row.bytes + i));
    left = hn::BitCast(wide, hn::Add(hn::BitCast(bytes, prediction), hn::BitCast(bytes, filtered)));
    std::uint8_t pixel[8];
    hn::StoreU(hn::DemoteTo(narrow, left), narrow, pixel);
    std::memcpy(out + i, pixel, PixelBytes);
  }
}

template <Filter Kind>
void unfilter_pixels(const Row& row, std::uint8_t* out) {
  switch (row.pixel_bytes) {
    case 1: return unfilter_pixels<Kind, 1>(row, out);
    case 2: return unfilter_pixels<Kind, 2>(row, out);
    case 3: return unfilter_pixels<Kind, 3>(row, out);
    case 4: return unfilter_pixels<Kind, 4>(row, out);
    case 6: return unfilter_pixels<Kind, 6>(row, out);
    default: return unfilter_pixels<Kind, 8>(row, out);
  }
}

std::size_t vector_unfilter(Filter filter, const Row& rows, std::uint8_t* out) {
  const Row row = rows;
  std::size_t i = row.pixel_bytes;
  if (filter == Filter::up) {
    const ByteTag tag;
    for (; i + hn::Lanes(tag) <= row.size; i += hn::Lanes(tag)) {
      hn::StoreU(hn::Add(hn::LoadU(tag, row.bytes + i), hn::LoadU(tag, row.above + i)), tag,
                 out + i);
    }
    return i;
  }
  if (filter == Filter::none) std::memmove(out + i, row.bytes + i, row.size - i);
  if (filter == Filter::sub) unfilter_pixels<Filter::sub>(row, out);
  if (filter == Filter::average) unfilter_pixels<Filter::average>(row, out);
  if (filter == Filter::paeth) unfilter_pixels<Filter::paeth>(row, out);
  return row.size;
}

#endif

/// Runs `one(i)` on the first pixel, then `many()`, then `one(i)` on what that left.
template <class One, class Many>
HWY_INLINE void across(const Row& row, const One& one, const Many& many) {
  for (std::size_t i = 0; i < row.pixel_bytes; ++i) one(i);
  for (std::size_t i = many(); i < row.size; ++i) one(i);
}

Filter choose_filter(const Row& row) {
  Costs costs{};
  across(
      row,
      [&](std::size_t i) {
        for (unsigned k = 0; k < filter_count; ++k) {
          costs[k] += filter_cost(
              row.bytes[i], predict(static_cast<Filter>(k), neighbours_at(row, row.bytes, i)));
        }
      },
      [&] { return vector_costs(row, costs); });
  return static_cast<Filter>(std::ranges::min_element(costs) - costs.begin());
}

void filter_row(Filter filter, const Row& row, std::uint8_t* out) {
  across(
      row,
      [&](std::size_t i) {
        out[i] = static_cast<std::uint8_t>(row.bytes[i] -
                                           predict(filter, neighbours_at(row, row.bytes, i)));
      },
      [&] { return vector_filter(filter, row, out); });
}

void unfilter_row(Filter filter, const Row& row, std::uint8_t* out) {
  across(
      row,
      [&](std::size_t i) {
        out[i] =
            static_cast<std::uint8_t>(row.bytes[i] + predict(filter, neighbours_at(row, out, i)));
      },
      [&] { return vector_unfilter(filter, row, out); });
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

Filter choose_filter(const Row& row) {
  return CUDAKIT_DISPATCH(choose_filter)(row);
}

void filter_row(Filter filter, const Row& row, std::uint8_t* out) {
  CUDAKIT_DISPATCH(filter_row)(filter, row, out);
}

void unfilter_row(Filter filter, const Row& row, std::uint8_t* out) {
  CUDAKIT_DISPATCH(unfilter_row)(filter, row, out);
}

}  // namespace cudakit::cpu
#endif
