// add, scale and reduce on the caller's own arrays, which may be on a GPU.
#include <algorithm>

#include "api/elementwise_arithmetic.hpp"
#include "api/reduce.hpp"
#include "array/promotion.hpp"
#include "base/errors.hpp"

namespace cudakit {
namespace {

/// Where a job's arrays lie, which may settle its device.
class Placement {
 public:
  Placement(std::initializer_list<const void*> arrays, Options options)
      : options_(std::move(options)) {
    for (const void* array : arrays) {
      const std::optional<int> holder = gpu::device_holding(array);
      any_on_host_ |= !holder;
      if (!holder) continue;
      const Device asked = options_.device;
      if (asked.kind == DeviceKind::cpu ||
          (asked.kind == DeviceKind::gpu && asked.index != *holder)) {
        fail_usage("@device: an array is in the memory of GPU {}, so the job can run only there",
                   *holder);
      }
      options_.device = {DeviceKind::gpu, *holder};
      on_device_.push_back(array);
    }
  }

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] bool any_on_device() const { return !on_device_.empty(); }
  [[nodiscard]] Operand operand(const void* array) const {
    return {array, {}, std::ranges::count(on_device_, array) > 0};
  }

  void choose_device(Run& run, std::uint64_t bytes) const {
    any_on_device() && !any_on_host_ ? run.use_gpu_that_has_the_data()
                                     : run.choose_device(preference_in_memory(bytes));
    if (!any_on_device()) return;
    if (auto& device = run.report().device) device->reason = "the data is there";
    gpu::wait_for_device(options_.device.index);
  }

  [[nodiscard]] Buffer copy_on_host(Elements array) const {
    const std::size_t size = array.size * size_of(array.dtype);
    if (!operand(array.data).on_device)
      return Buffer::copy_of({static_cast<const std::uint8_t*>(array.data), size});
    Buffer copy(size);
    gpu::copy_memory(array.data, copy.span());
    return copy;
  }

 private:
  Options options_;
  std::vector<const void*> on_device_;
  bool any_on_host_ = false;
};

Arithmetic arithmetic_for(Formula formula, std::span<const Elements> inputs, DType out,
                          const Placement& placement) {
  std::vector<DType> types;
  for (const Elements& input : inputs) types.push_back(input.dtype);
  Arithmetic plain(formula, types, placement.options().overflow);
  if (out != plain.result())
    fail_usage("the result is {}, and `out` is {}", name_of(plain.result()), name_of(out));
  if (!placement.any_on_device()) return plain;
  if (out == DType::boolean)
    fail_usage("booleans cannot be added in a GPU's memory; take them as u8");
  if (std::ranges::count(types, out) == std::ssize(types)) return plain;
  // The host cannot convert what it cannot read. A weighted sum takes any types, and rounds alike.
  formula.out_dtype = out;
  return {formula, types, placement.options().overflow};
}

Report in_memory(const Formula& formula, std::initializer_list<Elements> inputs,
                 MutableElements out, const Options& options) {
  const Placement placement({inputs.begin()->data, std::rbegin(inputs)->data, out.data}, options);
  Run run(operation_of(formula.op), placement.options());
  return run.perform([&] {
    const std::size_t n = inputs.begin()->size;
    for (const std::size_t size : {std::rbegin(inputs)->size, out.size}) {
      if (size != n) fail("the lengths differ: {} and {}", n, size);
    }
    const Arithmetic arithmetic = arithmetic_for(formula, inputs, out.dtype, placement);
    run.report().vector = {n, name_of(out.dtype), {n}};
    placement.choose_device(run, arithmetic.problem(n).bytes_moved());
    run.plan(arithmetic.problem(n), arithmetic.rung_off_the_ladder());
    if (options.dry_run) return;

    const bool verifying = options.verify.value_or(false);
    Arithmetic::Part part{{}, 0, n, out.data, placement.operand(out.data).on_device};
    Arithmetic::Part on_host = part;
    std::vector<Buffer> copies;
    for (const Elements& input : inputs) {
      Operand operand = placement.operand(input.data);
      if (input.dtype != out.dtype && !arithmetic.is_weighted()) {
        operand.data = copies.emplace_back(n * size_of(out.dtype)).data();
        convert(input.data, input.dtype, copies.back().data(), out.dtype, n);
      }
      part.operands.push_back(operand);
      // The reference needs an input that the result overwrites.
      if (verifying && (operand.on_device || operand.data == out.data))
        operand = {copies.emplace_back(placement.copy_on_host(input)).data()};
      on_host.operands.push_back(operand);
    }
    record_verdict(verifying, run.report(), [&] {
      arithmetic.compute(run.backend(), part, run.report());
      if (!verifying) return;
      if (part.out_on_device)
        on_host.out = copies.emplace_back(placement.copy_on_host({out.data, n, out.dtype})).data();
      arithmetic.verify(on_host, run.pool(), run.report());
    });
    if (out.dtype == DType::boolean) make_booleans({static_cast<std::uint8_t*>(out.data), n});
  });
}

}  // namespace

Report add(Elements a, Elements b, MutableElements out, const Options& options) {
  return in_memory({ElementOp::add}, {a, b}, out, options);
}

Report add(Elements a, Scalar scalar, MutableElements out, const Options& options) {
  return in_memory({ElementOp::add_scalar, scalar}, {a}, out, options);
}

Report scale(Elements a, Scalar factor, MutableElements out, const Options& options) {
  return in_memory({ElementOp::scale, factor}, {a}, out, options);
}

Report statistics(Elements a, const Statistics& request, const Options& options) {
  const Placement placement({a.data}, options);
  Run run(operation_of(Family::reduce), placement.options());
  return run.perform([&] {
    check_request(request, run.rung());
    if (!request.axes.empty())
      fail_usage("@axis needs a shape; give the array as VectorInput::in_memory");
    require_values(a.size, request, "the array");
    run.report().vector = {a.size, name_of(a.dtype), {a.size}};
    placement.choose_device(run, a.size * size_of(a.dtype));
    run.plan({Family::reduce, a.dtype, a.size, {}, accumulators_for(request)},
             first_rung_off_the_ladder(request));
    if (options.dry_run) return;

    const bool verifying = options.verify.value_or(false);
    Stretch whole{.count = a.size, .values = placement.operand(a.data)};
    const Buffer copy = whole.values.on_device && (verifying || request.bins > 0)
                            ? placement.copy_on_host(a)
                            : Buffer();
    whole.on_host = copy.data();
    Survey survey(request,
                  {a.dtype, 1, a.size, 1, run.gpu() != nullptr, false, verifying, "the array"});
    do {
      survey.take(whole, {0, run.backend(), run.report(), run.pool()});
    } while (survey.end_pass());
    conclude(run, survey, 0, "the array");
  });
}

Report reduce(Elements a, const std::vector<Reduction>& reductions, const Options& options) {
  return statistics(a, {{reductions.begin(), reductions.end()}}, options);
}

}  // namespace cudakit
