// The table of rungs and the kernels meet by name, which the compiler cannot check.
#include <gtest/gtest.h>

#ifdef CUDAKIT_WITH_CUDA
#include <set>

#include "gpu/launch.hpp"

namespace cudakit::gpu {
namespace {

const void* address_of(const Rung& rung, const Problem& problem) {
  return std::visit([](const auto& kernel) { return kernel.address; }, kernel_for(rung, problem));
}

TEST(Ladder, EveryRungOperationAndTypeHasAKernelOfItsOwn) {
  std::set<const void*> seen{nullptr};
  for (const Operation& operation : operations) {
    if (operation.family == Family::stage) continue;  // Their list gives both names and kernels.
    for (const Rung& rung : ladder(operation.family)) {
      for (const DType dtype : {DType::u8, DType::u16}) {
        // Shared memory is too small for 16 bits, so that rung falls back on the one before.
        if (rung.name == "shared" && dtype == DType::u16) continue;
        const Problem problem{operation.family, dtype, 1, operation.op};
        EXPECT_TRUE(seen.insert(address_of(rung, problem)).second)
            << operation.command << " " << rung.name;
      }
    }
  }
}

TEST(Ladder, AReductionGetsAKernelThatKeepsEnoughAndLittleMore) {
  const auto kernel = [](AccumulatorSet keeps) {
    return address_of(ladder(Family::reduce).back(), {.family = Family::reduce, .keeps = keeps});
  };
  for (const ReductionOp& op : reduction_ops) EXPECT_NE(kernel(op.needs), nullptr) << op.name;
  const std::set distinct{kernel(keeping<ExactSum>), kernel(keeping<Extremes>),
                          kernel(keeping<Places>), kernel(keeping<ExactSum, Extremes>),
                          kernel(keeping<ExactSum, Places>)};
  EXPECT_EQ(distinct.size(), 5);
  EXPECT_EQ(kernel(keeping<ExactSum, Places>), kernel(keeping<ExactSum, Extremes, Places>));
}

// A launch with an argument missing, or with one in the wrong place, does not compile.
template <class... Arguments>
constexpr bool launches = requires(const Stream& stream, Arguments... arguments) {
  stream.launch(kernels::ExactKernel{}, 1, 1, 0, arguments...);
};
static_assert(launches<const float*, std::size_t, Totals*, Places*>);
static_assert(!launches<const float*, std::size_t, Totals*>);
static_assert(!launches<const float*, std::size_t, Places*, Totals*>);

}  // namespace
}  // namespace cudakit::gpu
#endif
