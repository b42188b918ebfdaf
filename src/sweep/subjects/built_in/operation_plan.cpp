#include "sweep/subjects/built_in/operation_plan.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "pixel/stage_table.hpp"

namespace cudakit::sweep {
namespace {

constexpr unsigned rgb = 3;

void check_request(const SweepRequest& request, bool images, DType dtype) {
  if (!request.kernel.call.grid.empty())
    fail_usage("@grid {}: expected a number of blocks", join(request.kernel.call.grid, ","));
  // A released command may give a time limit, which has no effect here.
  if (request.kernel != KernelOptions{.timeout_seconds = request.kernel.timeout_seconds}) {
    fail_usage("@entry, @arg, @define and the other options for KERNEL.cu have no effect on {}",
               request.subject);
  }
  if (std::ranges::any_of(request.blocks, [](const BlockShape& block) { return block.z > 1; }) ||
      std::ranges::any_of(request.sizes, [](const Size& size) { return size.depth > 0; })) {
    fail_usage("a third side, in @blocks or @size, is for KERNEL.cu");
  }
  for (const Size& size : request.sizes) {
    if (size.n < 2 && request.subject == "resize") fail_usage("@size 1x1: one pixel cannot shrink");
    if (images != (size.width > 0))
      fail_usage("sweep {} takes {}", request.subject,
                 images ? phrase("@size WxH, not @n") : phrase("@n, not @size"));
  }
  if (images && dtype != DType::u8 && dtype != DType::u16)
    fail_usage("@dtype {}: an image's samples are u8 or u16", name_of(dtype));
}

}  // namespace

std::uint64_t default_array_bytes(const std::optional<gpu::Properties>& device) {
  constexpr std::uint64_t least = 64 << 20;
  return device ? std::bit_ceil(std::max(4 * device->l2_bytes, least)) : 4 * least;
}

Size square_of_about(std::uint64_t cells) {
  std::uint32_t side = 1;
  while (2 * std::uint64_t{side} * side < cells) side *= 2;
  return Size::of_image(side, side);
}

std::vector<BlockShape> default_blocks(bool two_dimensional) {
  if (!two_dimensional) return {{{32}}, {{64}}, {{128}}, {{256}}, {{512}}, {{1024}}};
  std::vector<BlockShape> blocks;
  for (unsigned x = 8; x <= 128; x *= 2) {
    for (unsigned y = 4; y <= 32 && x * y <= largest_block; y *= 2) blocks.push_back({{x, y}});
  }
  return blocks;
}

OperationPlan::OperationPlan(const SweepRequest& request, const Options& options)
    : request_(request),
      options_(options),
      operation_(forms_of(request.subject).front()),
      dtype_(request.dtype.value_or(is_for_images(operation_.family) ? DType::u8 : DType::f32)) {
  check_request(request, is_for_images(operation_.family), dtype_);
  if (!request.reductions.empty()) reductions_ = request.reductions;
  const auto tiled =
      std::ranges::find_if(request.blocks, [](const Block& block) { return block.y.has_value(); });
  if (tiled != request.blocks.end() && operation_.family != Family::brighten)
    fail_usage("@blocks: 2-D blocks are for {}",
               is_for_images(operation_.family) ? "brighten-image" : "images");
  Options choice{.block = tiled != request.blocks.end() ? Block{tiled->x, tiled->y} : Block{}};
  const std::vector<std::string> names = gpu::rung_names(operation_.family);
  if (request.kernels.empty()) rungs_.push_back(&gpu::choose_rung(operation_.family, choice));
  for (const std::string& name : request.kernels) {
    if (name != "all" && std::ranges::count(names, name) == 0)
      fail_usage("@kernels {}: no such kernel; choose from {}, or all", name, join(names, ", "));
    for (const gpu::Rung& rung : gpu::ladder(operation_.family)) {
      choice.kernel = name == "all" ? rung.name : name;
      const gpu::Rung* named = &gpu::choose_rung(operation_.family, choice);
      if (name == "all" && rung.inexact_sum && !only_sums()) continue;
      gpu::check_reductions(*named, reductions_);
      if (std::ranges::count(rungs_, named) == 0) rungs_.push_back(named);
    }
  }
}

std::string OperationPlan::subject() const {
  std::vector<std::string> names;
  names.reserve(reductions_.size());
  for (const Statistic& reduction : reductions_) names.emplace_back(name_of(reduction));
  return only_sums() ? request_.subject : request_.subject + " " + join(names, ",");
}

gpu::Problem OperationPlan::problem_of(const Size& size) const {
  const bool images = is_for_images(operation_.family);
  if (operation_.family == Family::stage) {
    const ImageShape shape{size.width, size.height, rgb};
    const unsigned stage = pixel::stage_called(operation_.command);
    return {
        .family = Family::stage,
        .dtype = dtype_,
        .elements = size.n * rgb,
        .shape = shape,
        .stage = stage,
        .result = stage == pixel::stage_called("resize") ? halving(shape).shrunk(shape) : shape};
  }
  return {operation_.family,
          dtype_,
          images ? size.n * rgb : size.n,
          operation_.op,
          accumulators_for(reductions_),
          images ? ImageShape{size.width, size.height, rgb} : ImageShape{}};
}

Options OperationPlan::options_of(const Row& row) const {
  Block block{static_cast<unsigned>(row.launch.block[0])};
  if (row.launch.block[1] > 1) block.y = static_cast<unsigned>(row.launch.block[1]);
  return {.block = block, .grid = options_.grid, .kernel = row.launch.kernel};
}

const gpu::Rung& OperationPlan::rung_of(const Row& row) const {
  return gpu::choose_rung(operation_.family, options_of(row));
}

Row OperationPlan::row_for(const Size& size, const gpu::Rung& rung, const Block& block) const {
  const gpu::Problem problem = problem_of(size);
  const Options options{.block = block, .grid = options_.grid};
  Row row{.size = size, .launch = gpu::describe_launch(rung, gpu::plan_block(rung, options))};
  row.bytes = problem.bytes_moved();
  try {
    row.launch = gpu::describe_launch(rung, gpu::plan_launch(rung, problem, options, 0));
  } catch (const Error& error) {
    row.reject(RowStatus::invalid, error.what());
  }
  return row;
}

std::vector<Row> OperationPlan::rows(const std::optional<gpu::Properties>& device) const {
  std::vector<Size> sizes = request_.sizes;
  if (const std::uint64_t n = default_array_bytes(device) / size_of(dtype_); sizes.empty()) {
    // A stage is bound by its arithmetic and not by memory, and its reference is slow.
    sizes.push_back(operation_.family == Family::stage ? Size::of_image(4000, 3000)
                    : is_for_images(operation_.family) ? square_of_about(n / rgb)
                                                       : Size{n});
  }
  std::vector<Row> rows;
  for (const Size& size : sizes) {
    for (const gpu::Rung* rung : rungs_) {
      const auto first = static_cast<std::ptrdiff_t>(rows.size());
      for (const Block& block : request_.blocks.empty()
                                    ? default_blocks(rung->coverage == gpu::Coverage::tiles)
                                    : request_.blocks) {
        // To a 1-D kernel, 16x16 and 32x8 are the same block.
        Row row = row_for(size, *rung, block);
        const auto is_same = [&](const Row& other) {
          return other.launch.block == row.launch.block;
        };
        if (std::none_of(rows.begin() + first, rows.end(), is_same)) rows.push_back(std::move(row));
      }
    }
  }
  return rows;
}

}  // namespace cudakit::sweep
