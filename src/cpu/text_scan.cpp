#include "cpu/text_scan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "cpu/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/text_scan.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each byte of a block, from the lowest.
using Bits = std::uint64_t;
constexpr std::size_t block_size = 64;
/// Another core has read the text in, and each row's address waits for the row before.
constexpr std::size_t prefetch_distance = 1024;
using Tag = hn::CappedTag<std::uint8_t, block_size>;

HWY_INLINE hn::Vec<Tag> load(const char* bytes) {
  return hn::LoadU(Tag(), reinterpret_cast<const std::uint8_t*>(bytes));
}

HWY_INLINE hn::Vec<Tag> repeated(char byte) {
  return hn::Set(Tag(), static_cast<std::uint8_t>(byte));
}

/// Where a block has any of the bytes.
template <class... Byte>
HWY_INLINE Bits find(const char* block, Byte... bytes) {
  Bits all = 0;
  for (std::size_t i = 0; i < block_size; i += hn::Lanes(Tag())) {
    auto found = hn::FirstN(Tag(), 0);
    ((found = hn::Or(found, hn::Eq(load(block + i), repeated(bytes)))), ...);
    Bits bits = 0;
    hn::StoreMaskBits(Tag(), found, reinterpret_cast<std::uint8_t*>(&bits));
    all |= bits << i;
  }
  return all;
}

/// From each odd bit that is set, up to the next.
HWY_INLINE Bits between(Bits marks) {
  for (unsigned shift = 1; shift < block_size; shift *= 2) marks ^= marks << shift;
  return marks;
}

/// Writes the byte after each cut, and returns the row's line end; null unless it is plain.
HWY_INLINE const char* split_row(const char* start, const char* text_end, const RowPlan& plan,
                                 const char** out) {
  const std::uint32_t* cut = plan.cuts.data();
  const bool by_spaces = plan.delimiter == ' ';
  std::size_t cells = 0;
  // Each of these is 1 or 0, for the last byte of the block before.
  Bits was_quoted = 0;
  Bits was_delimiter = 1;
  Bits was_quote = 0;
  for (const char* at = start;; at += block_size) {
    std::array<char, block_size> tail;
    const char* block = at;
    if (static_cast<std::size_t>(text_end - at) < block_size) [[unlikely]] {
      std::fill(std::copy(at, text_end, tail.begin()), tail.end(), '\n');
      block = tail.data();
    }
    hwy::Prefetch(
        reinterpret_cast<const char*>(reinterpret_cast<std::uintptr_t>(at) + prefetch_distance));
    const Bits ends = find(block, '\n', '\r', plan.refused);
    const Bits in_row = ends ^ (ends - 1);
    const Bits delimiters = find(block, plan.delimiter);
    const Bits quotes = find(block, '"') & in_row;
    Bits stops = delimiters | ends;
    if (by_spaces) stops &= ~(delimiters << 1 | was_delimiter);
    if ((quotes | was_quoted) != 0) {
      const Bits quoted = between(quotes ^ was_quoted) & in_row;
      const Bits may_open = (delimiters | quotes) << 1 | was_delimiter | was_quote;
      if ((quoted & (ends | (quotes & ~may_open))) != 0) return nullptr;
      stops &= ~quoted;
      was_quoted = quoted >> 63;
    }
    stops &= in_row;
    std::size_t passed = cells;
    for (cells += static_cast<std::size_t>(std::popcount(stops)); *cut < cells; ++cut) {
      for (; passed < *cut; ++passed) stops &= stops - 1;
      *out++ = at + std::countr_zero(stops) + 1;
    }
    if (ends != 0) {
      const char* end = at + std::countr_zero(ends);
      const bool is_plain =
          cells == plan.width && (*end == '\n' || *end == '\r') && !(by_spaces && end[-1] == ' ');
      return is_plain ? end : nullptr;
    }
    was_delimiter = delimiters >> 63;
    was_quote = quotes >> 63;
  }
}

/// Up to the first row that is not plain. Returns where it has put that row's start.
const char** split_rows(const char* at, const char* text_end, const RowPlan& plan,
                        std::span<const char*> found) {
  const char** row = found.data();
  for (*row = at; row != &found.back() && at != text_end; *(row += plan.cuts.size()) = at) {
    at = split_row(at, text_end, plan, row + 1);
    if (at == nullptr) break;
    if (*at == '\r' && at + 1 != text_end && at[1] == '\n') ++at;
    ++at;
  }
  return row;
}

bool holds_word(std::string_view text, std::string_view word) {
  constexpr char small = 'a' - 'A';
  const auto holds_from = [&](std::size_t at, std::size_t size) {
    const auto same = [](char found, char letter) { return (found | small) == letter; };
    return !std::ranges::search(text.substr(at, size), word, same).empty();
  };
  const std::size_t reach = hn::Lanes(Tag()) + word.size() - 1;
  std::size_t at = 0;
  for (; at + reach <= text.size(); at += hn::Lanes(Tag())) {
    auto matches = hn::FirstN(Tag(), hn::Lanes(Tag()));
    for (const std::size_t k : {std::size_t{0}, word.size() / 2, word.size() - 1}) {
      matches =
          hn::And(matches, hn::Eq(hn::Or(load(&text[at + k]), repeated(small)), repeated(word[k])));
    }
    if (!hn::AllFalse(Tag(), matches) && holds_from(at, reach)) return true;
  }
  return holds_from(at, reach);
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

RowPlan::RowPlan(char its_delimiter, char never_held, std::size_t its_width,
                 std::span<const std::size_t> columns)
    : delimiter(its_delimiter), refused(never_held), width(its_width) {
  std::vector<bool> is_wanted(width + 1);
  for (const std::size_t column : columns) is_wanted[column] = true;
  std::vector<std::uint32_t> cuts_before(width);
  for (std::uint32_t column = 0; column < width; ++column) {
    cuts_before[column] = static_cast<std::uint32_t>(cuts.size());
    if (is_wanted[column] || is_wanted[column + 1]) cuts.push_back(column);
  }
  cuts.push_back(UINT32_MAX);
  places.reserve(columns.size());
  for (const std::size_t column : columns) places.push_back(cuts_before[column]);
}

bool RowSplitter::split_from(const char* start) {
  constexpr std::size_t found_at_once = 256;
  if (found_.empty()) found_.resize((found_at_once / stride_ + 1) * stride_ + 1);
  row_ = found_.data();
  end_ = CUDAKIT_DISPATCH(split_rows)(start, text_end_, plan_, found_);
  return row_ != end_;
}

bool holds_word(std::string_view text, std::string_view word) {
  return CUDAKIT_DISPATCH(holds_word)(text, word);
}

}  // namespace cudakit::cpu
#endif
