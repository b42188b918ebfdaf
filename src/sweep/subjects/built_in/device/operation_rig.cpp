// Rigs for cudakit's own operations, checked against the scalar references.

#include <mutex>

#include "array/reference/reference.hpp"
#include "base/text/phrase.hpp"
#include "cpu/cpu_backend.hpp"
#include "gpu/occupancy.hpp"
#include "image/pixels/brightener.hpp"
#include "image/pixels/reference.hpp"
#include "pixel/stage_table.hpp"
#include "sweep/subjects/built_in/device/bench.hpp"
#include "sweep/subjects/built_in/device/selection_passes.hpp"
#include "sweep/subjects/built_in/rig.hpp"

namespace cudakit::sweep {
namespace {

constexpr std::array<Generator, 2> generators{{{.state = 1}, {.state = 2}}};

class OperationRig : public Rig {
 public:
  OperationRig(const gpu::Properties& device, const OperationPlan& plan, std::span<Row> rows,
               bool verifying, ThreadPool& pool)
      : bench_(device),
        problem_(plan.problem_of(rows[0].size)),
        pool_(pool),
        plan_(plan),
        device_(device),
        rows_(rows),
        verifying_(verifying),
        launches_(rows.size()) {}

  void check(std::size_t k) final {
    Row& row = rows_[k];
    launches_[k] = std::make_unique<gpu::Launch>(device_, problem_, plan_.options_of(row));
    prepare(*launches_[k]);
    row.launch = describe(*launches_[k]);
    gpu::limit_occupancy_to_grid(device_, row.launch);
    enqueue(*launches_[k]);
    bench_.stream().wait();
    const std::string fault = verifying_ ? find_fault(*launches_[k]) : "";
    if (!fault.empty()) row.reject(RowStatus::wrong, fault);
    if (verifying_) row.checked_by = CheckedBy::reference;
  }

  double sample(std::size_t k) final {
    return bench_.sample([&] { enqueue(*launches_[k]); });
  }

 protected:
  /// Leaves nothing of the last row's result, which could pass for this one's.
  virtual void prepare(const gpu::Launch& launch) = 0;
  [[nodiscard]] virtual LaunchReport describe(const gpu::Launch& launch) const {
    return launch.report();
  }
  virtual void enqueue(const gpu::Launch& launch) = 0;
  virtual std::string find_fault(const gpu::Launch& launch) = 0;

  /// Random samples are the worst case for a table in shared memory.
  [[nodiscard]] Buffer noise() const {
    Buffer samples(divide_up(problem_.array_bytes(), 8) * 8);
    pool_.for_ranges(samples.size() / 8, 1 << 18, [&](std::size_t first, std::size_t count) {
      for (std::size_t i = first; i < first + count; ++i)
        samples.as<std::uint64_t>()[i] = random_bits(1, i);
    });
    return samples;
  }

  [[nodiscard]] gpu::DeviceBuffer uploaded(const void* from, std::size_t size) const {
    gpu::DeviceBuffer copy = Bench::allocate(size);
    bench_.stream().copy(copy.data(), from, size);
    bench_.stream().wait();
    return copy;
  }

  Bench bench_;
  gpu::Problem problem_;
  ThreadPool& pool_;
  const OperationPlan& plan_;
  const gpu::Properties& device_;

 private:
  std::span<Row> rows_;
  bool verifying_;
  std::vector<std::unique_ptr<gpu::Launch>> launches_;
};

/// For a result that is an array. The host checks the first that is right, and the GPU compares the
/// later ones with that.
class ArrayRig : public OperationRig {
 public:
  using OperationRig::OperationRig;

 protected:
  /// Of elements [first, first + count), which are at `values` on the host.
  virtual std::string check_part(std::uint64_t first, std::size_t count, void* values) const = 0;
  /// What a part must be a multiple of.
  [[nodiscard]] virtual std::size_t part_unit() const { return 1; }

  gpu::DeviceBuffer out_ = Bench::allocate(problem_.array_bytes() + guard_bytes);

 private:
  static constexpr std::size_t guard_bytes = 1 << 16;
  static constexpr std::uint8_t poison = 0xcd;

  void prepare(const gpu::Launch& /*launch*/) final {
    bench_.stream().fill(out_.data(), poison, out_.size());
  }

  std::string find_fault(const gpu::Launch& /*launch*/) final {
    if (bench_.differ(out_.data() + problem_.array_bytes(), nullptr, poison, guard_bytes))
      return "it wrote past the end";
    if (has_right_ && !bench_.differ(out_.data(), right_.data(), 0, problem_.array_bytes()))
      return "";
    std::string fault = check_on_host();
    if (fault.empty()) bench_.stream().copy(right_.data(), out_.data(), problem_.array_bytes());
    has_right_ = has_right_ || fault.empty();
    return fault;
  }

  std::string check_on_host() {
    std::mutex mutex;
    std::pair<std::uint64_t, std::string> earliest{UINT64_MAX, ""};
    const std::size_t size = problem_.element_bytes();
    pool_.for_ranges(problem_.elements, divide_up(1 << 19, part_unit()) * part_unit(),
                     [&](std::size_t first, std::size_t count) {
                       const Buffer values(count * size);
                       bench_.download(values.span(), out_.data() + first * size);
                       const std::string fault = check_part(first, count, values.data());
                       const std::scoped_lock lock(mutex);
                       if (!fault.empty() && first < earliest.first) earliest = {first, fault};
                     });
    return earliest.second;
  }

  gpu::DeviceBuffer right_ = Bench::allocate(problem_.array_bytes());
  bool has_right_ = false;
};

class ElementwiseRig final : public ArrayRig {
 public:
  using ArrayRig::ArrayRig;

 private:
  [[nodiscard]] gpu::DeviceBuffer operand(unsigned k) const {
    if (k >= operand_count(job_.op)) return {};
    gpu::DeviceBuffer values = Bench::allocate(problem_.array_bytes());
    bench_.generate(generators[k], job_.dtype, values.data(), job_.n);
    return values;
  }

  void enqueue(const gpu::Launch& launch) override {
    launch.elementwise(bench_.stream(), a_.data(), b_.data(), {job_.scalar}, out_.data());
  }

  std::string check_part(std::uint64_t first, std::size_t count, void* values) const override {
    ElementwiseJob part = job_.part(first, count);
    part.out = values;
    return find_mismatch(part, pool_, first);
  }

  ElementwiseJob job_{
      problem_.op,
      problem_.dtype,
      problem_.elements,
      {Operand{nullptr, generators[0]}, Operand{nullptr, generators[1]}},
      with_type(problem_.dtype, []<class T>(T) { return AnyElement::of(cast<T>(2.5)); })};
  gpu::DeviceBuffer a_ = operand(0);
  gpu::DeviceBuffer b_ = operand(1);
};

class BrightenRig final : public ArrayRig {
 public:
  using ArrayRig::ArrayRig;

 private:
  void enqueue(const gpu::Launch& launch) override {
    launch.brighten(bench_.stream(), in_.data(), out_.data(),
                    {entries_.data(), table_.kept(), clipped_.as<unsigned long long>()});
  }

  [[nodiscard]] std::size_t part_unit() const override { return problem_.shape.channels; }

  std::string check_part(std::uint64_t first, std::size_t count, void* values) const override {
    const ImageShape strip{static_cast<std::uint32_t>(count / part_unit()), 1,
                           problem_.shape.channels};
    const std::string fault =
        find_mismatch({samples_.data() + first * problem_.element_bytes(), values, strip, &table_},
                      depth_, adjustment_);
    return fault.empty() ? ""
                         : fmt::format("counting from pixel {}, {}", first / part_unit(), fault);
  }

  Adjustment adjustment_{.factor = 1.2};
  unsigned depth_ = 8 * static_cast<unsigned>(problem_.element_bytes());
  ToneTable table_{adjustment_, depth_};
  std::uint64_t none_clipped_ = 0;
  Buffer samples_ = noise();
  gpu::DeviceBuffer in_ = uploaded(samples_.data(), problem_.array_bytes());
  gpu::DeviceBuffer entries_ = uploaded(table_.entries(), problem_.element_bytes() << depth_);
  gpu::DeviceBuffer clipped_ = uploaded(&none_clipped_, sizeof none_clipped_);
};

class HistogramRig final : public OperationRig {
 public:
  using OperationRig::OperationRig;

 private:
  void prepare(const gpu::Launch& /*launch*/) override {
    bench_.stream().fill(counts_.data(), 0, counts_.size());
  }

  void enqueue(const gpu::Launch& launch) override {
    launch.histogram(bench_.stream(), in_.data(), counts_.as<unsigned long long>());
  }

  std::string find_fault(const gpu::Launch& /*launch*/) override {
    if (!reference_) reference_ = reference_histogram(job_);
    bench_.download({reinterpret_cast<std::uint8_t*>(found_.counts().data()), counts_.size()},
                    counts_.data());
    return find_mismatch(found_, *reference_);
  }

  Buffer samples_ = noise();
  HistogramJob job_{samples_.data(), problem_.shape,
                    8 * static_cast<unsigned>(problem_.element_bytes())};
  Histogram found_{job_.depth, job_.shape.channels};
  std::optional<Histogram> reference_;
  gpu::DeviceBuffer in_ = uploaded(samples_.data(), problem_.array_bytes());
  gpu::DeviceBuffer counts_{found_.counts().size_bytes()};
};

/// The first result that is right by the scalar reference is kept, and the later ones must equal
/// it.
class StageRig final : public OperationRig {
 public:
  using OperationRig::OperationRig;

 private:
  Edit plan_edit() {
    if (stage_.name == "resize") return {.delivery = halving(in_.shape)};
    if (stage_.name == "denoise") return {{.denoise = 20}};
    cpu::CpuBackend backend(pool_);
    Report unused;
    const Worker worker{backend, pool_, unused};
    shadows_.learn(
        {count_samples({in_.row(0), in_.shape, in_.depth}, worker), miniature_of(in_, worker)},
        pool_);
    return shadows_.edit(in_.shape, in_.depth);
  }

  Step plan_step() {
    Step step = plan_steps(edit_, in_.shape, in_.depth).at(0);
    step.task.in = in_.view();
    step.task.out = found_.view();
    return step;
  }

  void prepare(const gpu::Launch& /*launch*/) override {
    bench_.stream().fill(on_device_.task.out.samples, 0xcd, step_.out_bytes());
  }

  void enqueue(const gpu::Launch& launch) override { launch.stage(bench_.stream(), on_device_); }

  std::string find_fault(const gpu::Launch& /*launch*/) override {
    bench_.download(found_.samples.span(), on_device_.task.out.samples);
    if (right_.size() > 0)
      return text_of(right_.span()) == text_of(found_.samples.span())
                 ? ""
                 : "its pixels are not those of the other blocks";
    std::string fault = stage_.check(edit_, in_, found_);
    if (fault.empty()) right_ = Buffer::copy_of(found_.samples.span());
    return fault;
  }

  const pixel::StageInfo& stage_ = pixel::stage_table[problem_.stage];
  Pixels in_{problem_.shape, 8 * static_cast<unsigned>(problem_.element_bytes()), noise()};
  Pixels found_ = Pixels::allocate(problem_.result, in_.depth);
  Buffer right_;
  Brightener shadows_{Adjustment{.shadows = 2}, false};
  Edit edit_ = plan_edit();
  Step step_ = plan_step();
  gpu::DeviceBuffer memory_ = Bench::allocate(gpu::StageOnDevice::bytes_for(step_));
  gpu::StageOnDevice on_device_{step_, memory_.data(), bench_.stream()};
};

class ReduceRig final : public OperationRig {
 public:
  using OperationRig::OperationRig;

 private:
  void prepare(const gpu::Launch& launch) override {
    if (launch.scratch_bytes() > scratch_.size())
      scratch_ = Bench::allocate(launch.scratch_bytes());
    bench_.stream().fill(scratch_.data(), 0xff, scratch_.size());
    bench_.generate(job_.operand.generator, job_.dtype, in_.data(), job_.n);
    if (std::ranges::none_of(plan_.reductions(),
                             [](const Statistic& each) { return percent_of(each).has_value(); }))
      return;
    const Row row{.launch = launch.report()};
    selections_.try_emplace(&launch, device_, bench_.stream(),
                            ReduceJob{job_.dtype, job_.n, {in_.data(), generators[0], true}},
                            plan_.reductions(), plan_.options_of(row));
  }

  /// With only quantiles to find, the selection's launch goes by the rung's name.
  [[nodiscard]] LaunchReport describe(const gpu::Launch& launch) const override {
    if (!only_selects(launch)) return launch.report();
    LaunchReport report = selections_.at(&launch).first_launch();
    report.kernel = launch.report().kernel;
    return report;
  }

  [[nodiscard]] bool only_selects(const gpu::Launch& launch) const {
    return job_.keeps.bits == 0 && selections_.contains(&launch);
  }

  void enqueue(const gpu::Launch& launch) override {
    if (!only_selects(launch))
      launch.reduce(bench_.stream(), in_.data(), scratch_.data(), totals_.as<Totals>());
    if (selections_.contains(&launch)) selections_.at(&launch).enqueue();
  }

  std::string find_fault(const gpu::Launch& launch) override {
    if (!reference_) reference_.emplace(job_, pool_);
    Totals totals;
    bench_.download({reinterpret_cast<std::uint8_t*>(&totals), sizeof totals}, totals_.data());
    std::optional<double> bound;
    if (launch.rung().inexact_sum && is_float(job_.dtype))
      bound = reference_->rounding_bound(job_.dtype, job_.n, launch.report());
    for (const Statistic& statistic : plan_.reductions()) {
      if (percent_of(statistic)) continue;
      const Reduction reduction = operation_of(statistic).reduction;
      const Answer found = operation_of(reduction).answer({totals, job_.dtype, job_.n});
      std::string fault = reference_->judge(reduction, found, job_.dtype, bound).mismatch;
      if (!fault.empty()) return fault;
    }
    return selections_.contains(&launch) ? selections_.at(&launch).find_fault(pool_) : "";
  }

  ReduceJob job_{problem_.dtype, problem_.elements, {nullptr, generators[0]}, problem_.keeps};
  gpu::DeviceBuffer in_ = Bench::allocate(problem_.array_bytes());
  gpu::DeviceBuffer scratch_;
  gpu::DeviceBuffer totals_{sizeof(Totals)};
  std::optional<ReferenceTally> reference_;
  std::map<const gpu::Launch*, SelectionPasses> selections_;
};

}  // namespace

std::unique_ptr<Rig> open_operation_rig(const gpu::Properties& device, const OperationPlan& plan,
                                        std::span<Row> rows, bool verifying, ThreadPool& pool) {
  gpu::select_device(device.index);
  switch (plan.problem_of(rows[0].size).family) {
    case Family::elementwise:
      return std::make_unique<ElementwiseRig>(device, plan, rows, verifying, pool);
    case Family::reduce: return std::make_unique<ReduceRig>(device, plan, rows, verifying, pool);
    case Family::stage: return std::make_unique<StageRig>(device, plan, rows, verifying, pool);
    case Family::histogram:
      return std::make_unique<HistogramRig>(device, plan, rows, verifying, pool);
    default: return std::make_unique<BrightenRig>(device, plan, rows, verifying, pool);
  }
}

}  // namespace cudakit::sweep
