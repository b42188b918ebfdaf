// Many short lines at once, a thread to each. They lie side by side, so neighbours read neighbours.
#include "block/threads.cuh"
#include "launchers.cuh"

namespace cudakit::kernels {
namespace {

__global__ void __launch_bounds__(largest_block) lines(LinesJob job, LineWork work) {
  const std::size_t width = job.totals.width;
  for (std::size_t line = thread_in_grid(); line < width; line += threads_in_grid()) {
    double registers[LineTotals::fields];
    const LineTotals mine{registers, 1};
    for (int field = 0; field < LineTotals::fields; ++field)
      registers[field] = job.totals.at(field, line);
    for (std::size_t row = 0; row < job.rows; ++row) {
      const double value = with_type(job.dtype, [&]<class T>(T) {
        return mine.value_for(0, static_cast<const T*>(job.values)[row * width + line]);
      });
      if (work.compares) mine.compare(0, value, static_cast<double>(job.first_row + row + 1));
      const double finite = mine.count(0, value, job.skip_nan);
      if (work.sums) mine.add_to_sum(0, finite);
      if (work.squares) mine.add_square(0, finite);
    }
    for (int field = 0; field < LineTotals::fields; ++field)
      job.totals.at(field, line) = registers[field];
  }
}

}  // namespace

LinesKernel total_lines() {
  return LinesKernel::of(lines);
}

}  // namespace cudakit::kernels
