#include "gpu/launch.hpp"

#include <algorithm>
#include <numeric>

#include "core/block_sum.hpp"
#include "core/tally.hpp"
#include "gpu/occupancy.hpp"

namespace cudakit::gpu {
namespace {

std::size_t block_sum_bytes(const Problem& problem) {
  return with_type(problem.dtype, []<class T>(T) { return sizeof(BlockSum<T>); });
}

/// Null, for an operand that is not there, stays null.
template <class Void>
Void* past(Void* array, std::size_t bytes) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
  return array == nullptr ? nullptr : static_cast<Byte*>(array) + bytes;
}

}  // namespace

dim3 to_dim3(const Extent& extent) {
  return {static_cast<unsigned>(extent[0]), static_cast<unsigned>(extent[1])};
}

std::uint64_t load_kernel(const Properties& device, const void* kernel,
                          std::size_t dynamic_shared_bytes, LaunchReport& launch) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
  // The limit is the kernel's and not one launch's, so it is raised as far as it goes.
  if (attributes.sharedSizeBytes + dynamic_shared_bytes > device.shared_bytes_per_block) {
    const auto most = device.most_shared_bytes_per_block - attributes.sharedSizeBytes;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(most)),
          "give a kernel more shared memory");
  }
  const auto threads = static_cast<int>(launch.block[0] * launch.block[1]);
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads,
                                                      dynamic_shared_bytes),
        "compute a kernel's occupancy");
  launch.shared_bytes = attributes.sharedSizeBytes + dynamic_shared_bytes;
  launch.registers = attributes.numRegs;
  describe_occupancy(device, resident, launch);
  return static_cast<std::uint64_t>(resident) * static_cast<std::uint64_t>(device.multiprocessors);
}

void generate(const Properties& device, const Stream& stream, const Generator& generator,
              DType dtype, void* out, std::size_t n) {
  stream.launch(kernels::generate(dtype), static_cast<unsigned>(device.multiprocessors) * 8, 256, 0,
                out, n, generator);
}

AnyKernel kernel_for(const Rung& rung, const Problem& problem) {
  const DType dtype = problem.dtype;
  if (rung.family == Family::elementwise)
    return kernels::elementwise_rung(rung.name, problem.op, dtype);
  if (rung.family == Family::brighten) return kernels::brighten_rung(rung.name, dtype);
  if (rung.family == Family::histogram) return kernels::histogram_rung(rung.name, dtype);
  if (rung.family == Family::stage) return kernels::tile_kernel(problem.stage);
  if (rung.inexact_sum) return kernels::sum_rung(rung.name, dtype);
  return kernels::exact_reduction(problem.keeps, dtype);
}

// Every part starts at a multiple of this.
constexpr std::size_t stage_alignment = 256;

std::size_t StageOnDevice::bytes_for(const StageJob& job) {
  constexpr std::size_t parts = pixel::Task::most_tables + 5;
  return std::accumulate(job.table_bytes.begin(), job.table_bytes.end(),
                         job.in_bytes() + job.out_bytes()) +
         sizeof(pixel::Task) + 2 * parts * stage_alignment;
}

StageOnDevice::StageOnDevice(const StageJob& job, std::uint8_t* memory, const Stream& stream)
    : task(job.task) {
  const auto place = [&](const void* from, std::size_t size) {
    from != nullptr ? stream.copy(memory, from, size) : stream.fill(memory, 0, size);
    return std::exchange(memory, memory + divide_up(size, stage_alignment) * stage_alignment);
  };
  task.in.samples = place(job.task.in.samples, job.in_bytes());
  task.out.samples = place(nullptr, job.out_bytes());
  for (unsigned k = 0; k < pixel::Task::most_tables; ++k) {
    if (job.table_bytes[k] > 0) task.tables[k] = place(task.tables[k], job.table_bytes[k]);
  }
  task.effect = reinterpret_cast<kernels::ToneEffect*>(place(nullptr, sizeof *task.effect));
  wave.first_tiles = reinterpret_cast<const unsigned*>(place(nullptr, sizeof(unsigned)));
  wave.tasks = reinterpret_cast<const pixel::Task*>(place(&task, sizeof task));
  wave.images = 1;
}

Launch::Launch(const Properties& device, const Problem& problem, const Options& options,
               const Winners& winners)
    : rung_(choose_rung(problem.family, options)),
      problem_(problem),
      kernel_(kernel_for(rung_, problem)),
      fits_in_cache_(problem.bytes_moved() <= device.l2_bytes) {
  const std::optional<Block> saved =
      options.block ? std::nullopt : find_winner(winners, device.name, rung_, problem);
  const Options shape{.block = saved ? saved : options.block, .grid = options.grid};
  geometry_ = plan_block(rung_, shape);
  shared_bytes_ = plan_shared_bytes(rung_, problem, geometry_.block_threads(),
                                    device.most_shared_bytes_per_block);
  report_ = describe_launch(rung_, geometry_);
  report_.block_is_saved = saved.has_value();
  const void* address = std::visit([](const auto& kernel) { return kernel.address; }, kernel_);
  geometry_ =
      plan_launch(rung_, problem, shape, load_kernel(device, address, shared_bytes_, report_));
  record_geometry(geometry_, report_);
  report_.arithmetic = explain_grid(rung_, problem, shape, geometry_);

  if (rung_.inexact_sum) {
    const DType dtype = second_pass_type(problem.dtype);
    const std::uint64_t bytes = geometry_.launches * geometry_.blocks() * block_sum_bytes(problem);
    second_pass_ = std::make_unique<Launch>(
        device, Problem{Family::reduce, dtype, bytes / size_of(dtype)}, Options{});
    report_.count += second_pass_->report().count;
  } else if (problem.keeps.has<Places>() && geometry_.launches > 0) {
    LaunchReport merging{.block = {largest_block, 1, 1}};
    load_kernel(device, kernels::merge_places(problem.dtype).address, 0, merging);
    ++report_.count;
  }
}

void Launch::add_to(Report& report) const {
  if (!report.launch) report.fits_in_cache = fits_in_cache_;
  add_launch(report, report_);
  report.kernel_bytes += problem_.bytes_moved();
}

template <class Work>
void Launch::for_each_part(std::uint64_t total, const Work& work) const {
  for (std::uint64_t part = 0; part < geometry_.launches; ++part) {
    const std::uint64_t first = part * geometry_.reach;
    work(first, std::min(geometry_.reach, total - first));
  }
}

void Launch::elementwise(const Stream& stream, const void* a, const void* b,
                         kernels::ElementwiseSettings settings, void* out) const {
  for_each_part(problem_.elements, [&](std::size_t first, std::size_t count) {
    const std::size_t offset = first * problem_.element_bytes();
    settings.first_index = first;
    enqueue<kernels::ElementwiseKernel>(stream, past(a, offset), past(b, offset), settings,
                                        past(out, offset), count);
  });
}

std::size_t Launch::busy_blocks() const {
  return std::min(geometry_.blocks(), divide_up(problem_.elements, geometry_.block_threads()));
}

std::size_t Launch::scratch_bytes() const {
  if (second_pass_) return second_pass_->problem_.array_bytes();
  return problem_.keeps.has<Places>() ? busy_blocks() * sizeof(Places) : 0;
}

void Launch::reduce(const Stream& stream, const void* in, void* scratch, Totals* totals) const {
  if (!second_pass_) {
    stream.fill(totals, 0, sizeof(Totals));
    if (geometry_.launches == 0) return;
    auto* places = problem_.keeps.has<Places>() ? static_cast<Places*>(scratch) : nullptr;
    enqueue<kernels::ExactKernel>(stream, in, problem_.elements, totals, places);
    if (problem_.keeps.has<Places>()) {
      const auto turn_elements = static_cast<unsigned>(
          geometry_.block_threads() * rung_.loads_per_turn * elements_per_access(rung_, problem_));
      stream.launch(kernels::merge_places(problem_.dtype), 1, largest_block, 0, in,
                    problem_.elements, turn_elements, places, busy_blocks(), totals);
    }
    return;
  }
  auto* block_sums = static_cast<std::uint8_t*>(scratch);
  for_each_part(problem_.elements, [&](std::size_t first, std::size_t count) {
    enqueue<kernels::BlockSumKernel>(stream, past(in, first * problem_.element_bytes()), count,
                                     block_sums);
    block_sums += geometry_.blocks() * block_sum_bytes(problem_);
  });
  second_pass_->reduce(stream, scratch, nullptr, totals);
}

void Launch::brighten(const Stream& stream, const void* in, void* out,
                      kernels::DeviceTone tone) const {
  const ImageShape whole = problem_.shape;
  if (rung_.loops()) {
    if (geometry_.launches > 0) enqueue<kernels::BrightenKernel>(stream, in, out, whole, tone);
    return;
  }
  const std::size_t row_bytes = problem_.element_bytes() * whole.width * whole.channels;
  for_each_part(whole.height, [&](std::size_t first_row, std::size_t rows) {
    const ImageShape band{whole.width, static_cast<std::uint32_t>(rows), whole.channels};
    enqueue<kernels::BrightenKernel>(stream, past(in, first_row * row_bytes),
                                     past(out, first_row * row_bytes), band, tone);
  });
}

void Launch::histogram(const Stream& stream, const void* in, unsigned long long* counts) const {
  if (geometry_.launches > 0) enqueue<kernels::HistogramKernel>(stream, in, problem_.shape, counts);
}

void Launch::stage(const Stream& stream, const StageOnDevice& job) const {
  enqueue<kernels::TileKernel>(stream, job.wave);
}

}  // namespace cudakit::gpu
