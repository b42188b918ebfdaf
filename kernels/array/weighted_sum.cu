// A weighted sum of any number of arrays. Their types are told apart as it runs: every thread takes
// the same branch, and one kernel serves every mixture.
#include "block/threads.cuh"
#include "launchers.cuh"

namespace cudakit::kernels {
namespace {

/// The elements that a thread has in flight from each array.
constexpr unsigned turn = 4;

__device__ void divide(double (&totals)[turn], const Term* terms, std::size_t count,
                       const Finish& finish, std::size_t first, std::size_t n) {
  for (unsigned k = 0; k < turn; ++k) {
    const std::size_t i = first + k * threads_in_grid();
    totals[k] = quotient(totals[k], finish);
    if (finish.shrink != 0 && !is_finite(totals[k]) && i < n)
      totals[k] = mean_of_large_values(terms, count, i, finish);
  }
}

template <class Total>
__global__ void __launch_bounds__(largest_block)
    weigh(const Term* terms, std::size_t count, Finish finish, void* out, std::size_t n,
          unsigned long long* first_overflow) {
  constexpr unsigned width = std::is_same_v<Total, double> ? turn : 1;
  const std::size_t stride = threads_in_grid();
  for (std::size_t first = thread_in_grid(); first < n; first += width * stride) {
    Total totals[width];
    for (Total& total : totals) total = empty_total<Total>();
    for (const Term* term = terms; term != terms + count; ++term) {
      with_type(term->dtype, [&]<class T>(T) {
        for (unsigned k = 0; k < width; ++k) {
          const std::size_t i = first + k * stride;
          const T value = i < n ? static_cast<const T*>(term->data)[i] : T{};
          totals[k] += weighted(value, term->weight.as<Total>());
        }
      });
    }
    if constexpr (std::is_same_v<Total, double>) divide(totals, terms, count, finish, first, n);
    with_type(finish.dtype, [&]<class T>(T) {
      for (unsigned k = 0; k < width; ++k) {
        const unsigned long long i = first + k * stride;
        if (i >= n) break;
        const Outcome<T> outcome = finished<T>(totals[k], finish);
        static_cast<T*>(out)[i] = outcome.value;
        if (outcome.overflowed && i < *first_overflow) atomicMin(first_overflow, i);
      }
    });
  }
}

}  // namespace

WeightedKernel weighted_sum(bool exact) {
  return WeightedKernel::of(exact ? weigh<__int128_t> : weigh<double>);
}

}  // namespace cudakit::kernels
