#include "sweep/subjects/program/profile.hpp"

#include <bit>
#include <ranges>

namespace cudakit::sweep {
namespace {

/// Rows compete by their kernel's label, so no two kernels may have the same.
KernelProfile& add_kernel(std::deque<KernelProfile>& kernels, KernelProfile added) {
  const Signature& own = added.signature;
  int alike = 1;
  for (KernelProfile& other : kernels) {
    if (other.signature.name != own.name) continue;
    if (other.label == own.name) other.label += other.signature.types;
    if (other.signature.types == own.types) ++alike;
    added.label = own.name + own.types + (alike > 1 ? " #" + std::to_string(alike) : "");
  }
  return kernels.emplace_back(std::move(added));
}

}  // namespace

bool KernelProfile::is_of_a_library() const {
  if (signature.outline != nullptr) return false;
  constexpr std::array names{
      "cub::", "thrust::", "cuda::", "at::", "c10::", "cupy_", "cupyx_", "numba::"};
  constexpr std::array files{"libcublas",   "libcudnn",    "libcufft", "libcurand", "libcusolver",
                             "libcusparse", "libcutensor", "libnccl",  "libnpp",    "libnvinfer",
                             "libnvjpeg",   "libtorch",    "xla_cuda"};
  return std::ranges::any_of(names, [&](auto name) { return signature.name.starts_with(name); }) ||
         std::ranges::any_of(files, [&](auto file) { return caller.starts_with(file); });
}

agent::WantedLaunch KernelProfile::heaviest() const {
  agent::WantedLaunch wanted{symbol, 0, first_shape};
  std::uint64_t most = 0;
  for (const auto& [shape, by_time] : tallies) {
    std::uint64_t total = 0;
    for (const auto& [bits, tally] : by_time) total += tally.nanoseconds;
    if (total <= most) continue;
    most = total;
    // One grid may serve every size of a problem, so the shape alone does not settle it.
    const Tally usual = std::ranges::max(by_time | std::views::values, {}, &Tally::nanoseconds);
    wanted = {symbol, usual.skipped, shape};
    for (const auto& [bits, tally] : by_time) {
      if (5 * (tally.nanoseconds / tally.launches) >= 4 * (usual.nanoseconds / usual.launches))
        wanted.skipped = std::min(wanted.skipped, tally.skipped);
    }
  }
  return wanted;
}

std::vector<Sides> KernelProfile::grids_with(const Sides& block) const {
  std::vector<Sides> grids;
  if (first_shape.block == block) grids.push_back(first_shape.grid);
  for (const auto& [shape, by_time] : tallies) {
    if (shape.block == block) grids.push_back(shape.grid);
  }
  return grids;
}

void Profile::hear(agent::Message notice, std::string payload, const SourceFiles& sources) {
  const auto kernel_named = [&](const std::string& symbol) -> KernelProfile& {
    const auto found = std::ranges::find(kernels, symbol, &KernelProfile::symbol);
    if (found != kernels.end()) return *found;
    return add_kernel(kernels, {symbol, read_signature(symbol, sources.all())});
  };
  if (notice == agent::Message::copy || notice == agent::Message::managed_copy) {
    copies->add(std::move(payload), notice == agent::Message::managed_copy);
  } else if (notice == agent::Message::new_kernel) {
    const auto [seen] = agent::decode<agent::NewKernel>(payload);
    KernelProfile& kernel = kernel_named(seen.symbol);
    kernel.caller = seen.caller;
    if (!seen.is_captured && !kernel.can_be_held()) kernel.first_shape = seen.shape;
  } else if (notice == agent::Message::times) {
    const auto [symbol, launches] =
        agent::decode<std::string, std::vector<agent::TimedLaunch>>(payload);
    KernelProfile& kernel = kernel_named(symbol);
    for (const agent::TimedLaunch& launch : launches) {
      nanoseconds += launch.nanoseconds;
      kernel.nanoseconds += launch.nanoseconds;
      ++(launch.in_graph ? kernel.graph_launches : kernel.launches);
      if (launch.in_graph) continue;
      KernelProfile::Tally& tally =
          kernel.tallies[launch.shape][static_cast<int>(std::bit_width(launch.nanoseconds))];
      tally = {std::min(tally.skipped, launch.skipped), tally.nanoseconds + launch.nanoseconds,
               tally.launches + 1};
    }
  }
}

std::optional<double> Profile::share_of(const KernelProfile& kernel) const {
  if (kernel.nanoseconds == 0) return std::nullopt;
  return static_cast<double>(kernel.nanoseconds) / static_cast<double>(nanoseconds);
}

std::uint64_t Profile::adding_blocks() const {
  std::uint64_t most = 0;
  for (const KernelProfile& kernel : kernels) {
    if (kernel.signature.traits.has_atomics)
      most = std::max(most, count_of(kernel.heaviest().shape.grid));
  }
  return most;
}

const KernelProfile* Profile::counterpart_of(const KernelProfile& kernel,
                                             const Profile& own) const {
  const auto whole_name = [](const KernelProfile& each) { return each.signature.whole; };
  auto found = std::ranges::find(kernels, whole_name(kernel), whole_name);
  if (found != kernels.end()) return &*found;
  found = std::ranges::find_if(kernels, [&](const KernelProfile& each) {
    return each.signature.without_template_arguments() ==
               kernel.signature.without_template_arguments() &&
           std::ranges::count(own.kernels, whole_name(each), whole_name) == 0;
  });
  return found != kernels.end() ? &*found : nullptr;
}

bool Profile::differs_in_time(const KernelProfile& kernel, const KernelProfile& other) const {
  const auto [less, more] = std::minmax(kernel.nanoseconds, other.nanoseconds);
  return less > 0 && more - less > std::max(less / 4, nanoseconds / 50);
}

void Profile::keep_shorter_times(const Profile& again) {
  for (KernelProfile& kernel : kernels) {
    const auto other = std::ranges::find(again.kernels, kernel.symbol, &KernelProfile::symbol);
    if (!again.is_whole() || other == again.kernels.end() || other->launches != kernel.launches ||
        other->nanoseconds == 0 || other->nanoseconds >= kernel.nanoseconds)
      continue;
    nanoseconds -= std::exchange(kernel.nanoseconds, other->nanoseconds) - other->nanoseconds;
  }
}

}  // namespace cudakit::sweep
