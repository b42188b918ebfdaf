#include "sweep/subjects/kernel/kernel_host.hpp"

#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::sweep {
namespace {

Call only_buffers_of(Call call) {
  std::erase_if(call.arguments, [](const Argument& each) { return !each.has_buffer(); });
  return call;
}

}  // namespace

PlannedLaunch::PlannedLaunch(const KernelPlan& plan, const Row& row, const Size& of)
    : code(&plan.code_of(row)),
      size(of),
      call(plan.call_of(row, of)),
      shape{plan.grid_of(row, of), row.launch.block, plan.dynamic_shared_bytes(row, of)} {}

bool have_the_same_buffers(const Call& a, const Call& b) {
  const auto key = [](const Argument& each) {
    return std::tie(each.name, each.type.scalar, each.type.bytes, each.elements, each.input);
  };
  return std::ranges::equal(only_buffers_of(a).arguments, only_buffers_of(b).arguments, {}, key,
                            key);
}

// The guard zones hold random values too: a fixed pattern would hide a copy from one to another.
void KernelHost::seed(const Argument& argument, std::size_t number, const agent::Region& region) {
  constexpr std::uint64_t chunk_bytes = LaunchMemory::chunk_bytes;
  const Generator generator = argument.generator(number);
  const std::uint64_t all = region.front_guard + region.bytes + region.back_guard;
  const Buffer chunk(chunk_bytes);
  for (std::uint64_t at = 0; at < all; at += chunk_bytes) {
    const std::uint64_t bytes = std::min(chunk_bytes, all - at);
    with_type(argument.dtype(), [&]<class T>(T) {
      for (std::uint64_t i = 0; i < bytes / sizeof(T); ++i)
        chunk.as<T>()[i] = generator.at<T>(at / sizeof(T) + i);
    });
    run_.write(region.address - region.front_guard + at, chunk.span().first(bytes));
  }
  if (!argument.input) return;
  const Buffer values = argument.make_values(number);
  for (std::uint64_t at = 0; at < values.size(); at += chunk_bytes)
    run_.write(region.address + at,
               values.span().subspan(at, std::min(chunk_bytes, values.size() - at)));
}

void KernelHost::set_up(const PlannedLaunch& planned, bool with_guards) {
  if (!run_.next()) {
    const RunOutcome outcome = run_.finish();
    throw Lost{"the process for the kernel did not start: " + outcome.trouble + outcome.failure};
  }
  buffers_ = only_buffers_of(planned.call);
  regions_.clear();
  std::vector<Array> arrays;
  for (const Argument& argument : buffers()) {
    // A block can overhang by many rows. The multiple of 256 keeps the allocator's alignment.
    const std::uint64_t overhang =
        std::max<std::uint64_t>(1 << 16, std::uint64_t{planned.size.width} * 64);
    const std::uint64_t guard =
        with_guards ? divide_up(overhang * argument.type.bytes, 256) * 256 : 0;
    agent::Region& region = regions_.emplace_back(
        agent::Region{0, argument.elements * argument.type.bytes, guard, guard});
    try {
      region.address = run_.allocate(region);
    } catch (const Refused&) {
      throw Refused{fmt::format("GPU memory: {}, of {}, does not fit", argument.name,
                                format_bytes(static_cast<double>(region.bytes)))};
    }
    arrays.push_back({argument.name, region.bytes, argument.dtype(), argument.fields()});
  }
  for (std::size_t k = 0; k < regions_.size(); ++k) seed(buffers()[k], k, regions_[k]);
  run_.survey({});
  memory_.emplace(run_, std::move(arrays));
}

Launch KernelHost::launch_of(const PlannedLaunch& planned) {
  const Compiled& code = *planned.code;
  if (!kernels_.contains(&code)) {
    const std::uint64_t kernel = run_.load(code.image.span(), code.symbol);
    for (const Argument& variable : planned.call.variables)
      run_.write(run_.variable(kernel, variable.name), variable.make_values(0).span());
    kernels_[&code] = kernel;
  }
  Launch launch{planned.shape, {}, kernels_[&code]};
  const std::vector<std::size_t> places = match_buffers(planned.call, buffers_);
  auto place = places.begin();
  for (const Argument& argument : planned.call.arguments) {
    // The driver reads as many of the bytes as the parameter has, and the low ones come first.
    launch.arguments.push_back(
        agent::encode(argument.has_buffer() ? regions_[*place++].address : argument.value.bits));
  }
  return launch;
}

}  // namespace cudakit::sweep
