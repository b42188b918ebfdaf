#include "sweep/subjects/kernel/kernel_plan.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/number_syntax.hpp"
#include "base/text/text.hpp"
#include "sweep/rows.hpp"
#include "sweep/subjects/built_in/operation_plan.hpp"

namespace cudakit::sweep {
namespace {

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
                             "unsigned long long",
                             "bool",
                             "__nv_bfloat16"};
  return names.at(static_cast<std::size_t>(dtype));
}

std::uint64_t value_of(Meaning meaning, const Row& row) {
  switch (meaning) {
    case Meaning::length:
    case Meaning::side:
    case Meaning::width: return row.size.width > 0 ? row.size.width : row.size.n;
    case Meaning::height: return row.size.width > 0 ? row.size.height : row.size.n;
    case Meaning::depth: return std::max(row.size.depth, 1U);
    case Meaning::block_y: return row.launch.block[1];
    case Meaning::block_z: return row.launch.block[2];
    default: return row.launch.block[0];
  }
}

Size size_of_sides(std::uint32_t side, const Size& like) {
  if (like.depth == 0) return Size::of_image(side, side);
  const std::uint32_t edge = side / 8 + side % 8;
  return {std::uint64_t{edge} * edge * edge, edge, edge, edge};
}

}  // namespace

KernelPlan::KernelPlan(SweepRequest request, std::optional<std::uint64_t> grid,
                       const SourceFile& file, const KernelOutline& kernel,
                       const StoredArrays& arrays)
    : request_(std::move(request)),
      grid_(grid),
      file_(file),
      arrays_(arrays),
      outline_(file.whole_outline()),
      kernel_(choose_kernel(kernel, outline_, request_)),
      combinations_(combine(request_.kernel.defines)) {
  if (grid_ && kernel_.two_dimensional())
    fail_usage("@grid: {} is 2-D, so give both sides, as X,Y", kernel.name);
  for (const BlockShape& block : request_.blocks) {
    if (block.y > 1 && !kernel_.two_dimensional() && !is_given_a_grid())
      fail_usage("@blocks: {} never reads threadIdx.y, so give 1-D blocks", kernel.name);
    if (block.z > 1 && !kernel_.uses_thread_z && !is_given_a_grid())
      fail_usage("@blocks: {} never reads threadIdx.z, so give no third side", kernel.name);
  }
  for (const Size& size : request_.sizes) {
    if (size.width == 0 && kernel_.has_sides && size.n >= 1 << 24)
      fail_usage("@n {}: for {}, that is the side of a square; give @size WxH", size.n,
                 kernel.name);
  }
}

bool KernelPlan::has_fixed_size() const {
  return !std::ranges::all_of(kernel_.bound_constants, is_of_the_block, &BoundConstant::meaning);
}

/// That of the largest file, where there is no doubt of it.
std::optional<Size> KernelPlan::size_of_the_inputs() const {
  const Outline* largest = nullptr;
  for (const auto& [name, value] : call_options().inputs) {
    const auto file = arrays_.find(value);
    if (file == arrays_.end() || has(outline_.constants, name)) continue;
    if (largest == nullptr || file->second.outline.size() > largest->size())
      largest = &file->second.outline;
  }
  if (largest == nullptr) return std::nullopt;
  if (!kernel_.has_sides) return Size{largest->size()};
  const Shape& shape = largest->shape;
  const auto side = [&](std::size_t k) { return static_cast<std::uint32_t>(shape[k]); };
  if (shape.size() == 3 && kernel_.uses_block_z)
    return Size{largest->size(), side(2), side(1), side(0)};
  if (shape.size() == 2 || shape.size() == 3) return Size::of_image(side(1), side(0));
  return std::nullopt;
}

Size KernelPlan::fitted(Size size) const {
  const auto side = static_cast<std::uint32_t>(size.n);
  if (kernel_.has_sides && size.width == 0) return Size::of_image(side, side);
  return kernel_.has_sides || size.depth > 0 || !call_options().grid.empty() ? size : Size{size.n};
}

std::vector<Size> KernelPlan::sizes(const std::optional<gpu::Properties>& device) const {
  std::vector<Size> sizes = request_.sizes;
  bool stays_one_size = has_fixed_size();
  for (const std::string& name : kernel_.outline.integers) {
    const std::string* given = given_value(call_options().arguments, name, 0);
    if (given == nullptr) continue;
    stays_one_size = true;
    const std::uint64_t n = read_count(*given).value_or(0);
    if (sizes.empty() && !kernel_.has_sides && meaning_of(name) == Meaning::length && n > 0)
      sizes.push_back({n});
  }
  if (const auto stored = size_of_the_inputs(); stored && sizes.empty()) sizes.push_back(*stored);
  if (sizes.empty()) {
    const std::uint64_t n = default_array_bytes(device) / sizeof(float);
    // With no second, awkward size, it is awkward itself; but a user's grid may need a round one.
    const std::uint32_t odd = stays_one_size && call_options().grid.empty() ? 3 : 0;
    sizes.push_back({kernel_.has_sides ? square_of_about(n).width - odd : n - odd});
  }
  for (Size& size : sizes) size = fitted(size);
  return sizes;
}

std::vector<BlockShape> KernelPlan::blocks(const Size& size) const {
  if (!request_.blocks.empty()) return request_.blocks;
  if (kernel_.uses_thread_z && (size.depth > 0 || call_options().grid.size() == 3)) {
    return {{{8, 8}, 2},  {{8, 8}, 4},  {{8, 8}, 8},  {{16, 4}, 4},
            {{16, 8}, 4}, {{32, 4}, 2}, {{32, 4}, 4}, {{32, 8}, 1}};
  }
  if (kernel_.needs_square_blocks()) return {{{8, 8}}, {{16, 16}}, {{32, 32}}};
  if (kernel_.mapping == Mapping::tiles)
    return {{{16, 4}}, {{16, 8}}, {{32, 4}}, {{32, 8}}, {{32, 16}}};
  return default_blocks(kernel_.two_dimensional() && kernel_.uses_thread_y);
}

bool KernelPlan::is_wanted(const Row& row) const {
  const std::string& condition = request_.kernel.where;
  const auto is_argument = [&](std::string_view token) {
    return std::ranges::count(kernel_.outline.parameters, token) > 0;
  };
  if (condition.empty()) return true;
  if (const auto code = code_.find(variant_of(row));
      code != code_.end() && !code->second.symbol.empty())
    return evaluate(condition, names(row, row.size), phrase("@where")) != 0;
  return std::ranges::any_of(lex(condition).tokens, is_argument) ||
         evaluate(
             condition, [&](const std::string& name) { return constant(name, row, row.size); },
             phrase("@where")) != 0;
}

std::vector<Row> KernelPlan::rows(const Size& size) const {
  std::vector<Row> rows;
  for (const Combination& combination : combinations_) {
    for (const BlockShape& block : blocks(size)) {
      Row row{fitted(size),
              combination.name,
              {.kernel = kernel_.outline.name, .block = block.sides(), .count = 1}};
      if (kernel_.needs_square_blocks() && block.x != block.y.value_or(1) && !is_given_a_grid()) {
        row.reject(RowStatus::invalid,
                   "the kernel has one name for both sides of its block, so that must be square");
      }
      if (is_wanted(row)) rows.push_back(std::move(row));
    }
  }
  return rows;
}

std::optional<double> KernelPlan::constant(const std::string& name, const Row& row,
                                           const Size& size) const {
  if (const auto side = side_of_block(row.launch.block, name)) return side;
  Variant settings = variant_of(row);
  std::ranges::copy_if(call_options().arguments, std::back_inserter(settings),
                       [&](const Setting& argument) {
                         return std::ranges::count(kernel_.outline.parameters, argument.name) == 0;
                       });
  if (given_value(settings, name, 0) == nullptr) {
    if (name == "n") return static_cast<double>(size.n);
    if (name == "width" && size.width > 0) return size.width;
    if (name == "height" && size.height > 0) return size.height;
    if (name == "depth" && size.depth > 0) return size.depth;
  }
  return macros_in(std::move(settings), outline_.definitions)(name);
}

NameLookup KernelPlan::names(const Row& row, const Size& size) const {
  return [this, &row, size, call = call_of(row, size)](const std::string& name) {
    const std::optional<double> argument = call.value_of(name);
    return argument ? argument : constant(name, row, size);
  };
}

Sides KernelPlan::grid_of(const Row& row, const Size& size) const {
  if (!is_given_a_grid()) return kernel_.grid_for(size, row.launch.block);
  Sides grid{grid_.value_or(1), 1, 1};
  for (std::size_t k = 0; k < call_options().grid.size(); ++k)
    grid[k] = evaluate_count(call_options().grid[k], names(row, size), phrase("@grid"));
  return grid;
}

void KernelPlan::complete(Row& row) const {
  if (row.status != RowStatus::ok) return;
  if (const std::string& error = code_of(row).error; !error.empty())
    return row.reject(RowStatus::invalid, "it does not compile: " + error);
  const NameLookup all = names(row, row.size);  // A missing argument is found before any launch.
  if (!request_.kernel.flops.empty())
    row.flops = evaluate(request_.kernel.flops, all, phrase("@flops"));
  static_cast<void>(dynamic_shared_bytes(row, row.size));
  const Sides grid = row.launch.grid = grid_of(row, row.size);
  if (grid[0] > gpu::max_grid_x || std::max(grid[1], grid[2]) > gpu::max_grid_y ||
      count_of(grid) == 0) {
    return row.reject(
        RowStatus::invalid,
        fmt::format("the grid: it needs {0}x{1}x{2} blocks, and the most is {3}x{4}x{4}", grid[0],
                    grid[1], grid[2], gpu::max_grid_x, gpu::max_grid_y));
  }
  row.launch.idle_threads = std::max(count_of(grid) * row.block_threads(), row.size.n) - row.size.n;
}

KernelPlan::Variant KernelPlan::variant_of(const Row& row) const {
  Variant variant = std::ranges::find(combinations_, row.defines, &Combination::name)->settings;
  for (const BoundConstant& bound : kernel_.bound_constants)
    variant.push_back({bound.name, std::to_string(value_of(bound.meaning, row))});
  return variant;
}

std::string KernelPlan::instance_name(const Variant& variant) const {
  const KernelOutline& kernel = kernel_.outline;
  if (kernel.template_parameters.empty()) return kernel.name;
  std::vector<std::string> values;
  std::size_t set = 0;  // Defaults serve only after the last that is set.
  for (const TemplateParameter& parameter : kernel.template_parameters) {
    const std::string* given = given_value(variant, parameter.name, 0);
    if (given == nullptr) given = given_value(call_options().arguments, parameter.name, 0);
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

Compiled KernelPlan::compile(const Nvcc& nvcc, Variant variant) const {
  const std::string instance = instance_name(variant);
  // As a macro, a template parameter's name would break the template.
  std::erase_if(variant, [&](const Setting& setting) {
    const auto takes_it = [&](const KernelOutline& kernel) {
      return std::ranges::count(kernel.template_parameters, setting.name,
                                &TemplateParameter::name) > 0;
    };
    return takes_it(kernel_.outline) ||
           (std::ranges::any_of(outline_.kernels, takes_it) &&
            std::ranges::count(outline_.definitions, setting.name, &Definition::name) == 0);
  });
  std::vector<std::string> variables;
  for (const Setting& input : call_options().inputs) {
    if (has(outline_.constants, input.name) && std::ranges::count(variables, input.name) == 0 &&
        std::ranges::count(kernel_.outline.parameters, input.name) == 0)
      variables.push_back(input.name);
  }
  return compile_kernel(nvcc, edited_copy(file_, {variant}), instance, variables);
}

std::function<void()> KernelPlan::compilation_of(const Row& row, const Nvcc& nvcc) {
  const auto [entry, is_new] = code_.try_emplace(variant_of(row));
  if (!is_new) return nullptr;
  return [this, &nvcc, &entry = *entry] { entry.second = compile(nvcc, entry.first); };
}

std::string KernelPlan::describe_variant(const Row& row) const {
  std::string text;
  for (const Setting& setting : variant_of(row))
    text += fmt::format("{} {}={}", text.empty() ? " with" : ",", setting.name, setting.value);
  return text;
}

Call KernelPlan::call_of(const Row& row, const Size& size) const {
  return infer_call({kernel_, code_of(row), call_options(), arrays_, size,
                     [&](const std::string& name) { return constant(name, row, size); }});
}

std::uint64_t KernelPlan::dynamic_shared_bytes(const Row& row, const Size& size) const {
  if (!call_options().shared.empty())
    return evaluate_count(call_options().shared, names(row, size), phrase("@shared"));
  std::uint64_t each = 0;
  for (const ParameterType& type : code_of(row).parameters) {
    if (kernel_.has_dynamic_shared && type.indirections > 0)
      each = std::max<std::uint64_t>({each, type.bytes, sizeof(float)});
  }
  return call_options().shared_per_thread.value_or(each) * row.block_threads();
}

// A grid that is written out may hold for the one size alone.
bool KernelPlan::can_be_resized(const Row& row) const {
  return !has_fixed_size() && !(grid_ && kernel_.has_sides) && call_options().grid.empty() &&
         call_of(row, row.size).follows_the_size;
}

std::optional<Size> KernelPlan::awkward_size(const Row& row) const {
  // One past a multiple of every usual block, so that each overhangs by another amount.
  const Size size = kernel_.has_sides ? size_of_sides(257, row.size) : Size{10'241};
  return can_be_resized(row) && size != row.size ? std::optional(size) : std::nullopt;
}

std::optional<Size> KernelPlan::round_size(const Row& row) const {
  const Size size = kernel_.has_sides ? size_of_sides(256, row.size) : Size{1 << 16};
  const bool is_safe = can_be_resized(row) && !grid_ && !kernel_.outline.integers.empty();
  return is_safe && size.n < row.size.n ? std::optional(size) : std::nullopt;
}

std::string KernelPlan::describe_call(const Row& row) const {
  std::string shared = call_options().shared;
  if (const std::uint64_t bytes = dynamic_shared_bytes(row, row.size); shared.empty() && bytes > 0)
    shared = fmt::format("{} B a thread", bytes / row.block_threads());
  std::string text =
      fmt::format("{}<<<grid, block{}>>>({})", instance_name(variant_of(row)),
                  shared.empty() ? "" : ", " + shared, describe_arguments(call_of(row, row.size)));
  for (const BoundConstant& bound : kernel_.bound_constants) {
    text += fmt::format("; {} follows the {}", bound.name,
                        is_of_the_block(bound.meaning) ? "block" : "size");
  }
  return text;
}

}  // namespace cudakit::sweep
