#include "sweep/check/hidden_races.hpp"

#include <algorithm>

#include "base/text/phrase.hpp"
#include "core/host_device.hpp"
#include "sweep/rows.hpp"

namespace cudakit::sweep {

bool has_warps_that_share(const Row& row) {
  return row.block_threads() > warp_threads && row.launch.shared_bytes > 0U;
}

void distrust_several_warps(std::span<Row* const> rows) {
  for (Row* row : rows) {
    const auto racing = std::ranges::find_if(rows, [&](const Row* other) {
      return other->is_unsteady && other->status != RowStatus::ok && has_warps_that_share(*other) &&
             series_of(*other) == series_of(*row);
    });
    if (racing == rows.end() || row->status != RowStatus::ok || !has_warps_that_share(*row))
      continue;
    row->reject(RowStatus::invalid,
                phrase("it may be right only by luck, since the warps of block {} seem to race in "
                       "shared memory (see @sanitize)",
                       format_extent((*racing)->launch.block)));
  }
}

}  // namespace cudakit::sweep
