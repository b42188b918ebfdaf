#include "image/formats/png/filtering.hpp"

#include <algorithm>
#include <optional>

#include "base/errors.hpp"
#include "cpu/deflater.hpp"
#include "cpu/png_filters.hpp"
#include "image/formats/png/zlib_stream.hpp"

namespace cudakit::png {
namespace {

constexpr std::size_t band_bytes = 1 << 20;

/// One filter for every row, or if unset the one that suits each.
using Strategy = std::optional<Filter>;

class PassFilter {
 public:
  PassFilter(const Buffer& packed, const Layout& layout, const Pass& pass)
      : rows_(packed.data() + pass.packed_start),
        pass_(pass),
        pixel_bytes_(layout.pixel_bytes()),
        zeros_(pass.row_bytes) {}

  Bytes apply(Strategy strategy, std::size_t first, std::size_t count, std::uint8_t* out) const {
    const std::size_t size = pass_.row_bytes;
    for (std::size_t k = 0; k < count; ++k) {
      const std::uint8_t* bytes = rows_ + (first + k) * size;
      const cpu::Row row{bytes, first + k == 0 ? zeros_.data() : bytes - size, size, pixel_bytes_};
      const Filter filter = strategy ? *strategy : cpu::choose_filter(row);
      out[k * (size + 1)] = static_cast<std::uint8_t>(filter);
      cpu::filter_row(filter, row, out + k * (size + 1) + 1);
    }
    return {out, count * (size + 1)};
  }

  /// The sum of magnitudes knows nothing of repeats, so try each way on the middle of a band.
  Strategy by_trial(std::size_t first, std::size_t count, std::uint8_t* scratch) const {
    const std::size_t sample = std::min(count, divide_up(band_bytes / 8, pass_.row_bytes));
    const auto size_with = [&](Strategy strategy) {
      return estimate_compressed_size(
          apply(strategy, first + (count - sample) / 2, sample, scratch));
    };
    Strategy best;
    std::size_t smallest = size_with(best);
    for (unsigned k = 0; k < filter_count; ++k) {
      if (const std::size_t size = size_with(static_cast<Filter>(k)); size < smallest) {
        smallest = size;
        best = static_cast<Filter>(k);
      }
    }
    return best;
  }

 private:
  const std::uint8_t* rows_;
  const Pass& pass_;
  std::size_t pixel_bytes_;
  std::vector<std::uint8_t> zeros_;
};

void unfilter_pass(const std::uint8_t* in, std::size_t first, std::size_t count, const Pass& pass,
                   const Layout& layout, const Buffer& packed) {
  const std::vector<std::uint8_t> zeros(first == 0 ? pass.row_bytes + cpu::unfilter_overread : 0);
  std::uint8_t* out = packed.data() + pass.packed_start + first * pass.row_bytes;
  for (std::size_t y = first; y < first + count;
       ++y, in += pass.row_bytes + 1, out += pass.row_bytes) {
    if (*in >= filter_count) fail("the PNG is corrupt: row {} has the unknown filter {}", y, *in);
    cpu::unfilter_row(static_cast<Filter>(*in),
                      {in + 1, y == 0 ? zeros.data() : out - pass.row_bytes, pass.row_bytes,
                       layout.pixel_bytes()},
                      out);
  }
}

/// A byte of several pixels is no number, so its difference from the next means nothing.
Strategy usual_strategy(const Layout& layout) {
  return layout.depth < 8 ? Strategy(Filter::none) : std::nullopt;
}

/// Rows that are filtered and compressed together, while they are in the core's cache.
struct RowBand {
  const Pass* pass;
  std::size_t first;
  std::size_t count;

  [[nodiscard]] DeflatedPiece compress(const Buffer& packed, const Layout& layout,
                                       bool is_last) const {
    constexpr std::size_t margin = cpu::FilteredBand::margin;
    const std::size_t size = count * (pass->row_bytes + 1);
    const Buffer scratch(size + 2 * margin + cpu::deflate_bound(size));
    const Bytes rows = PassFilter(packed, layout, *pass)
                           .apply(usual_strategy(layout), first, count, scratch.data() + margin);
    std::uint8_t* const out = scratch.data() + size + 2 * margin;
    std::fill_n(scratch.data(), margin, 0);
    std::fill_n(out - margin, margin, 0);
    const cpu::FilteredBand band{rows, static_cast<unsigned>(layout.pixel_bytes()),
                                 static_cast<unsigned>(pass->row_bytes + 1), is_last};
    return {{out, cpu::deflate_band(band, out)}, rows};
  }
};

}  // namespace

Buffer unfilter(Buffer filtered, const Layout& layout) {
  for (const Pass& pass : layout.passes())
    unfilter_pass(filtered.data() + pass.filtered_start, 0, pass.height, pass, layout, filtered);
  filtered.resize(layout.packed_size());
  return filtered;
}

void unfilter_rows(Bytes filtered, std::size_t first, const Layout& layout, const Buffer& packed) {
  const Pass pass = layout.passes()[0];
  unfilter_pass(filtered.data(), first, filtered.size() / (pass.row_bytes + 1), pass, layout,
                packed);
}

Rope compress_rows(const Buffer& packed, const Layout& layout, ThreadPool& pool) {
  constexpr std::size_t cached_bytes = 1 << 18;
  const std::vector<Pass> passes = layout.passes();
  std::vector<RowBand> bands;
  for (const Pass& pass : passes) {
    const std::size_t rows =
        divide_up(pass.height, divide_up(pass.height * pass.row_bytes, cached_bytes));
    for (std::size_t first = 0; first < pass.height; first += rows)
      bands.push_back({&pass, first, std::min(rows, pass.height - first)});
  }
  std::vector<DeflatedPiece> pieces(bands.size());
  pool.for_each(bands.size(), [&](std::size_t k) {
    pieces[k] = bands[k].compress(packed, layout, k + 1 == bands.size());
  });
  return join_pieces(std::move(pieces));
}

Buffer filter(const Buffer& packed, const Layout& layout, Compression effort, ThreadPool& pool) {
  Buffer filtered(layout.filtered_size());
  for (const Pass& pass : layout.passes()) {
    const PassFilter rows(packed, layout, pass);
    pool.for_ranges(pass.height, divide_up(band_bytes, pass.row_bytes),
                    [&](std::size_t first, std::size_t count) {
                      std::uint8_t* out =
                          filtered.data() + pass.filtered_start + first * (pass.row_bytes + 1);
                      rows.apply(effort == Compression::small ? rows.by_trial(first, count, out)
                                                              : usual_strategy(layout),
                                 first, count, out);
                    });
  }
  return filtered;
}

}  // namespace cudakit::png
