#include "sweep/subjects/kernel/guess_warnings.hpp"

#include <algorithm>

#include "sweep/rows.hpp"

namespace cudakit::sweep {
namespace {

std::string grid_warning(const KernelPlan& plan, const Row& row, const Call& call) {
  const ChosenKernel& kernel = plan.kernel();
  const auto is_integer = [](const Argument& argument) {
    return argument.type.indirections == 0 && !is_float(argument.dtype());
  };
  if ((kernel.uses_block_z || kernel.uses_thread_z) &&
      (row.size.depth == 0 || !kernel.two_dimensional())) {
    return phrase("it reads {}.z, which is always 0 here; give @size WxHxD, or @grid X,Y,Z",
                  kernel.uses_block_z ? "blockIdx" : "threadIdx");
  }
  if (kernel.two_dimensional() && !kernel.uses_thread_y) {
    return phrase(
        "it reads blockIdx.y but never threadIdx.y, so each row is taken to have blocks of its "
        "own; if a block does a tile, give @grid X,Y");
  }
  const bool gives_the_size = std::ranges::any_of(call.arguments, [&](const Argument& argument) {
    return is_integer(argument) && call.value_of(argument.name) == static_cast<double>(row.size.n);
  });
  if (call.is_told_the_size || gives_the_size || plan.has_fixed_size() ||
      !plan.request().sizes.empty())
    return "";
  const auto integer = std::ranges::find_if(call.arguments, is_integer);
  if (integer == call.arguments.end()) return "";
  return phrase("{} is {}, but the grid and the buffers are for a size of {}; give {}, or @grid",
                integer->name, call.value_of(integer->name).value_or(0), format_size(row.size),
                kernel.has_sides ? phrase("@size") : phrase("@n"));
}

}  // namespace

std::vector<std::string> warn_of_guesses(const KernelPlan& plan, const Row& row) {
  const Call call = plan.call_of(row, row.size);
  std::vector<std::string> warnings;
  if (!plan.is_given_a_grid()) warnings.push_back(grid_warning(plan, row, call));
  std::erase(warnings, "");
  for (const std::string& name : plan.kernel().unset_constants) {
    if (std::ranges::count(plan.code_of(row).variables, name, &Variable::name) == 0)
      warnings.push_back(
          phrase("its __constant__ {0} holds only zeros; give @input {0}=0..1", name));
  }
  for (const Argument& argument : call.arguments) {
    if (argument.has_buffer() && !argument.type.scalar && !argument.input) {
      warnings.push_back(
          phrase("{0} points to structs, which get only zeros; give their bytes with @input "
                 "{0}=FILE.npy, or use @run",
                 argument.name));
    }
  }
  for (std::string& text : warnings) text = fmt::format("{}: {}", row.launch.kernel, text);
  return warnings;
}

}  // namespace cudakit::sweep
