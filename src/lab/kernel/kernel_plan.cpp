#include "lab/kernel/kernel_plan.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/text/number_syntax.hpp"
#include "base/text/text.hpp"
#include "base/threads/thread_pool.hpp"
#include "lab/operation_plan.hpp"
#include "lab/rows.hpp"

namespace cudakit::lab {
namespace {

constexpr std::size_t most_combinations = 1024;

std::string read_source(const std::string& path) {
  const Buffer file = InputFile(path).read_at_most(16 << 20);
  const std::string_view text = text_of(file.span());
  return std::string(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

std::vector<std::pair<std::string, std::vector<Setting>>> combine(const std::vector<Axis>& axes) {
  std::vector<std::pair<std::string, std::vector<Setting>>> combinations(1);
  for (const Axis& axis : axes) {
    if (std::ranges::count(axes, axis.name, &Axis::name) > 1)
      fail_usage("@define {}: give its values together, as V1,V2", axis.name);
    if (combinations.size() * axis.values.size() > most_combinations)
      fail_usage("@define: the limit is {} combinations", most_combinations);
    decltype(combinations) wider;
    for (const auto& [name, settings] : combinations) {
      for (const std::string& value : axis.values) {
        wider.emplace_back(
            fmt::format("{}{}{}={}", name, name.empty() ? "" : " ", axis.name, value), settings);
        wider.back().second.push_back({axis.name, value});
      }
    }
    combinations = std::move(wider);
  }
  return combinations;
}

const char* cpp_name_of(DType dtype) {
  constexpr std::array names{"__half",
                             "float",
                             "double",
                             "signed char",
                             "short",
                             "int",
                             "long long",
                             "unsigned char",
                             "unsigned short",
                             "unsigned",
                             "unsigned long long"};
  return names.at(static_cast<std::size_t>(dtype));
}

std::uint64_t value_of(Meaning meaning, const Row& row) {
  switch (meaning) {
    case Meaning::length:
    case Meaning::side:
    case Meaning::width: return row.size.width > 0 ? row.size.width : row.size.n;
    case Meaning::height: return row.size.width > 0 ? row.size.height : row.size.n;
    case Meaning::block_y: return row.launch.block[1];
    default: return row.launch.block[0];
  }
}

}  // namespace

KernelPlan::KernelPlan(const SweepRequest& request, const Options& options)
    : request_(request),
      options_(options),
      source_(read_source(request.subject)),
      outline_(outline_source(source_)),
      kernel_(choose_kernel(outline_, request.kernel, request.subject)),
      combinations_(combine(request.kernel.defines)) {
  const std::string& name = kernel_.outline.name;
  if (!request.kernels.empty())
    fail_usage("@kernels is for cudakit's own; in a file, choose one with @entry");
  if (request.save) fail_usage("@save is for cudakit's own operations, which @block auto serves");
  if (request.dtype &&
      std::ranges::none_of(kernel_.outline.template_parameters, &TemplateParameter::is_type)) {
    fail_usage("@dtype: {} is no template, so its types are its own", name);
  }
  if (options.grid && kernel_.two_dimensional())
    fail_usage("@grid is for 1-D kernels, and {} is 2-D", name);
  for (const Block& block : request.blocks) {
    if (block.y > 1 && !kernel_.two_dimensional())
      fail_usage("@blocks: {} never reads threadIdx.y, so give 1-D blocks", name);
  }
  for (const Size& size : request.sizes) {
    if (size.width == 0 && kernel_.has_sides && size.n >= 1 << 24)
      fail_usage("@n {}: for {}, that is the side of a square; give @size WxH", size.n, name);
  }
}

bool KernelPlan::has_fixed_size() const {
  return !std::ranges::all_of(kernel_.followers, is_of_the_block, &Follower::meaning);
}

std::vector<Size> KernelPlan::sizes(const std::optional<gpu::Properties>& device) const {
  std::vector<Size> sizes = request_.sizes;
  bool stays_one_size = has_fixed_size();
  for (const std::string& name : kernel_.outline.integers) {
    const std::string* given = given_value(request_.kernel.arguments, name, 0);
    if (given == nullptr) continue;
    stays_one_size = true;
    const std::uint64_t n = read_count(*given).value_or(0);
    if (sizes.empty() && !kernel_.has_sides && meaning_of(name) == Meaning::length && n > 0)
      sizes.push_back({n});
  }
  if (sizes.empty()) {
    const std::uint64_t n = default_array_bytes(device) / sizeof(float);
    const std::uint32_t odd =
        stays_one_size ? 3 : 0;  // With no second, awkward size, it is awkward itself.
    sizes.push_back({kernel_.has_sides ? square_of_about(n).width - odd : n - odd});
  }
  for (Size& size : sizes) {
    const auto side = static_cast<std::uint32_t>(size.n);
    if (kernel_.has_sides && size.width == 0) size = Size::of_image(side, side);
    if (!kernel_.has_sides) size = {size.n};
  }
  return sizes;
}

std::vector<Block> KernelPlan::blocks() const {
  if (!request_.blocks.empty()) return request_.blocks;
  if (kernel_.needs_square_blocks()) return {{8, 8}, {16, 16}, {32, 32}};
  if (kernel_.mapping == Mapping::tiles) return {{16, 4}, {16, 8}, {32, 4}, {32, 8}, {32, 16}};
  return default_blocks(kernel_.two_dimensional());
}

gpu::Extent KernelPlan::grid_of(const Row& row, const Size& size) const {
  if (options_.grid) return {*options_.grid, 1};
  return kernel_.grid_for(size, {row.launch.block[0], row.launch.block[1]});
}

Row KernelPlan::row_for(const Size& size, const std::string& defines, const Block& block) const {
  Row row{size,
          defines,
          {.kernel = kernel_.outline.name, .block = {block.x, block.y.value_or(1), 1}, .count = 1}};
  const auto [across, down] = grid_of(row, size);
  row.launch.grid = {across, down, 1};
  row.launch.idle_threads = std::max(across * down * row.block_threads(), size.n) - size.n;
  if (across > gpu::max_grid_x || down > gpu::max_grid_y) {
    row.reject(RowStatus::invalid,
               fmt::format("the grid: it needs {} blocks, and the most is {}x{}",
                           format_extent(row.launch.grid), gpu::max_grid_x, gpu::max_grid_y));
  } else if (kernel_.needs_square_blocks() && block.x != block.y.value_or(1)) {
    row.reject(RowStatus::invalid,
               "the kernel has one name for both sides of its block, so that must be square");
  }
  return row;
}

KernelPlan::Variant KernelPlan::variant_of(const Row& row) const {
  Variant variant = std::ranges::find(combinations_, row.defines, [](const auto& each) {
                      return each.first;
                    })->second;
  for (const Follower& follower : kernel_.followers)
    variant.push_back({follower.name, std::to_string(value_of(follower.meaning, row))});
  return variant;
}

std::string KernelPlan::instance_name(const Variant& variant) const {
  const KernelOutline& kernel = kernel_.outline;
  if (kernel.template_parameters.empty()) return kernel.name;
  std::vector<std::string> values;
  std::size_t set = 0;  // Defaults serve only after the last that is set.
  for (const TemplateParameter& parameter : kernel.template_parameters) {
    const std::string* given = given_value(variant, parameter.name, 0);
    if (given == nullptr) given = given_value(request_.kernel.arguments, parameter.name, 0);
    values.emplace_back(given != nullptr ? *given : "");
    if (given == nullptr && parameter.is_type)
      values.back() = cpp_name_of(request_.dtype.value_or(DType::f32));
    if (given != nullptr || !parameter.has_default || (parameter.is_type && request_.dtype))
      set = values.size();
  }
  values.resize(set);
  if (const auto missing = std::ranges::find(values, ""); missing != values.end()) {
    fail_usage("{} has a template parameter that cannot be guessed; give @define {}=VALUE",
               kernel.name,
               kernel.template_parameters[static_cast<std::size_t>(missing - values.begin())].name);
  }
  return fmt::format("{}<{}>", kernel.name, join(values, ", "));
}

Compiled KernelPlan::compile_variant(const Compiler& compiler, Variant variant,
                                     const std::string& architecture) const {
  const std::string instance = instance_name(variant);
  std::erase_if(variant, [&](const Setting& setting) {
    return std::ranges::count(kernel_.outline.template_parameters, setting.name,
                              &TemplateParameter::name) > 0;
  });
  return compiler.compile(with_macros(source_, request_.subject, outline_, variant), instance,
                          architecture);
}

std::vector<Row> KernelPlan::compile(const Compiler& compiler,
                                     const std::optional<gpu::Properties>& device, unsigned threads,
                                     Log& log) {
  std::vector<Row> rows;
  std::vector<Variant> variants;
  for (const Size& size : sizes(device)) {
    for (const auto& combination : combinations_) {
      for (const Block& block : blocks()) {
        const Row& row = rows.emplace_back(row_for(size, combination.first, block));
        if (row.status == RowStatus::ok && code_.try_emplace(variant_of(row)).second)
          variants.push_back(variant_of(row));
      }
    }
  }
  request_.show_status(fmt::format("compiling {}", counted(variants.size(), "variant")));
  const std::string architecture = device ? fmt::format("{}{}", device->major, device->minor) : "";
  ThreadPool(threads).for_each(variants.size(), [&](std::size_t k) {
    code_.at(variants[k]) = compile_variant(compiler, variants[k], architecture);
  });
  if (variants.empty()) return rows;

  const bool all_failed =
      std::ranges::none_of(code_, [](const auto& each) { return each.second.error.empty(); });
  const Compiled& first = code_.at(variants[0]);
  for (const std::string& line : first.messages)
    log.write(all_failed ? LogLevel::notice : LogLevel::detail, "nvcc: {}", line);
  if (all_failed) {
    std::string settings;
    for (const Setting& setting : variants[0])
      settings +=
          fmt::format("{} {}={}", settings.empty() ? " with" : ",", setting.name, setting.value);
    fail("{} does not compile{}: {}", request_.subject, settings, first.error);
  }
  for (Row& row : rows) {
    if (row.status != RowStatus::ok) continue;
    if (const std::string& error = code_of(row).error; !error.empty()) {
      row.reject(RowStatus::invalid, "it does not compile: " + error);
    } else {
      static_cast<void>(call_of(row, row.size));  // A missing --arg is found before any launch.
    }
  }
  return rows;
}

Call KernelPlan::call_of(const Row& row, const Size& size) const {
  return infer_call(kernel_, code_of(row).parameters, request_.kernel.arguments, size);
}

std::uint64_t KernelPlan::dynamic_shared_bytes(const Row& row) const {
  std::uint64_t each = 0;
  for (const ParameterType& type : code_of(row).parameters) {
    if (kernel_.has_dynamic_shared && type.indirections > 0)
      each = std::max<std::uint64_t>({each, type.bytes, sizeof(float)});
  }
  return request_.kernel.shared_per_thread.value_or(each) * row.block_threads();
}

std::optional<Size> KernelPlan::awkward_size(const Row& row) const {
  if (has_fixed_size() || (options_.grid && kernel_.has_sides) ||
      !call_of(row, row.size).follows_the_size)
    return std::nullopt;
  // One past a multiple of every usual block, so that each overhangs by another amount.
  const Size size = kernel_.has_sides ? Size::of_image(257, 257) : Size{10'241};
  return size != row.size ? std::optional(size) : std::nullopt;
}

std::string KernelPlan::describe_call(const Row& row) const {
  const std::uint64_t shared = dynamic_shared_bytes(row) / row.block_threads();
  std::string text = fmt::format("{}<<<grid, block{}>>>({})", instance_name(variant_of(row)),
                                 shared > 0 ? fmt::format(", {} B a thread", shared) : "",
                                 describe_arguments(call_of(row, row.size)));
  for (const Follower& follower : kernel_.followers) {
    text += fmt::format("; {} follows the {}", follower.name,
                        is_of_the_block(follower.meaning) ? "block" : "size");
  }
  return text;
}

}  // namespace cudakit::lab
