#include "report/text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "base/threads/machine.hpp"
#include "core/tally.hpp"
#include "cpu/dispatch.hpp"
#include "report/statistics_text.hpp"

namespace cudakit {
namespace {

template <class... Args>
void add_line(Lines& lines, std::string_view label, fmt::format_string<Args...> format,
              Args&&... args) {
  lines.push_back(
      fmt::format("{:<8} {}", label, printable(fmt::format(format, std::forward<Args>(args)...))));
}

std::string format_extent(const std::array<std::uint64_t, 3>& extent, bool two_dimensional) {
  return two_dimensional ? fmt::format("{}x{}", extent[0], extent[1]) : std::to_string(extent[0]);
}

bool is_two_dimensional(const LaunchReport& launch) {
  return launch.block[1] > 1 || launch.grid[1] > 1;
}

std::string format_ms(double ms) {
  const int decimals = ms < 1 ? 3 : 1;
  return fmt::format("{:.{}f}", ms, ms < 100 ? decimals : 0);
}

std::string describe_device(const DeviceReport& device) {
  if (device.kind == DeviceKind::gpu)
    return fmt::format("gpu:{}, {} ({})", device.index.value_or(0), device.name, device.reason);
  return fmt::format("cpu, {}, {} ({})", device.name, counted(device.threads, "thread"),
                     device.reason);
}

std::string describe_launch(const LaunchReport& launch) {
  const bool flat = !is_two_dimensional(launch);
  return fmt::format("kernel {}, grid {}, block {}{}, {}{}", launch.kernel,
                     format_extent(launch.grid, !flat), format_extent(launch.block, !flat),
                     launch.block_is_saved ? " (saved by a sweep)" : "",
                     counted(launch.idle_threads, "idle thread"),
                     launch.count == 1 ? "" : fmt::format("; {} launches in all", launch.count));
}

void add_launch(Lines& lines, const LaunchReport& launch, bool hypothetical) {
  add_line(lines, "launch", "{}{}", hypothetical ? "on a GPU: " : "", describe_launch(launch));
  if (launch.occupancy) {
    add_line(lines, "", "{} B shared memory, {} registers, {:.0f}% occupancy{}",
             launch.shared_bytes.value_or(0), launch.registers.value_or(0), 100 * *launch.occupancy,
             launch.occupancy_limit.empty() ? "" : ", limited by " + launch.occupancy_limit);
  }
  if (!launch.arithmetic.empty()) add_line(lines, "grid", "{}", launch.arithmetic);
  if (!launch.advice.empty()) add_line(lines, "advice", "{}", launch.advice);
}

std::string describe_times(const Report& report) {
  const Timing& ms = report.timing_ms;
  std::vector<std::string> stages;
  for (const auto& [name, time] :
       {std::pair<const char*, double>{"start-up", ms.startup},
        {"read", ms.read},
        {"upload", ms.upload},
        {report.planned_launch ? "compute on the CPU" : "kernel", ms.kernel},
        {"download", ms.download},
        {"verify", ms.verify},
        {"write", ms.write},
        {"total", ms.total}}) {
    if (time > 0) stages.push_back(fmt::format("{} {}", name, format_ms(time)));
  }
  const bool overlap =
      report.files.size() > 1 || report.stream || ms.startup + working_ms(ms) > ms.total;
  return join(stages, ", ") + (overlap ? " (stages overlap)" : "");
}

void add_times(Lines& lines, const Report& report) {
  add_line(lines, "time ms", "{}", describe_times(report));
  std::vector<std::string> stages;
  stages.reserve(report.timing_ms.kernels.size());
  for (const KernelTime& kernel : report.timing_ms.kernels)
    stages.push_back(fmt::format("{} {}", kernel.name, format_ms(kernel.ms)));
  if (!stages.empty()) add_line(lines, "", "codec kernels: {}", join(stages, ", "));

  const auto bandwidth = bandwidth_gbs(report);
  if (!bandwidth) return;
  std::string speed = fmt::format("{:.1f} GB/s in the kernel", *bandwidth);
  if (const auto peak = report.device ? report.device->peak_bandwidth_gbs : std::nullopt) {
    speed += fmt::format(", {:.0f}% of the {:.0f} GB/s peak", 100 * *bandwidth / *peak, *peak);
    if (report.fits_in_cache)
      speed += fmt::format(" ({}, warm in the L2 cache)",
                           report.stream ? "small chunks" : "a small job");
  } else if (report.stream) {
    speed += ", on each thread";
  }
  add_line(lines, "speed", "{}", speed);
}

void add_stream(Lines& lines, const StreamReport& stream, std::uint64_t bytes) {
  add_line(lines, "stream", "{} of {} on {}{}", counted(stream.chunks, "chunk"),
           format_bytes(static_cast<double>(stream.chunk_bytes)),
           counted(stream.streams, stream.host_memory ? "stream" : "thread"),
           stream.host_memory ? fmt::format(", {} memory", name_of(*stream.host_memory)) : "");
  add_line(lines, "", "{} ms of stages in {} ms: {:.1f}x overlap, {:.1f} GB/s end to end",
           format_ms(stream.overlap * stream.ms), format_ms(stream.ms), stream.overlap,
           static_cast<double>(bytes) / stream.ms / 1e6);
}

void add_verdict(Lines& lines, const Report& report) {
  if (!report.verified.value_or(false)) return;
  if (report.vector && report.vector->sum_error) {
    add_line(lines, "verify", "ok: the sum's rounding error is {:.3g}, within its bound of {:.3g}",
             *report.vector->sum_error, report.vector->sum_error_bound.value_or(0));
  } else {
    add_line(lines, "verify", "ok: the result matches the scalar reference");
  }
}

std::string describe_inputs(const std::vector<std::string>& inputs) {
  if (inputs.empty()) return "the generator";
  return inputs.size() <= 2 ? join(inputs, " and ")
                            : fmt::format("{} and {} others", inputs[0], inputs.size() - 1);
}

void add_vectors(Lines& lines, std::span<const VectorResult> vectors) {
  if (vectors.empty()) return;
  const VectorResult& first = vectors[0];
  std::uint64_t n = 0;
  std::uint64_t skipped = 0;
  for (const VectorResult& vector : vectors) {
    n += vector.n;
    skipped += vector.skipped.value_or(0);
  }
  add_line(
      lines, "data", "{} {} from {}{}{}", n,
      vectors.size() == 1 ? "x " + first.dtype : fmt::format("values in {} arrays", vectors.size()),
      describe_inputs(first.inputs),
      first.output.empty() || first.output == "-" ? "" : ", to " + first.output,
      first.skipped ? fmt::format("; {} skipped", skipped) : "");
}

std::string describe_pixels(const ImageResult& image, double ms) {
  const double megapixels = static_cast<double>(image.pixels) / 1e6;
  return fmt::format(
      "{:.2f} MP at {:.1f} MP/s, {} in, {} out; {:.2f}% of the samples clipped", megapixels,
      megapixels / ms * 1000, format_bytes(static_cast<double>(image.bytes_in)),
      format_bytes(static_cast<double>(image.bytes_out)),
      100.0 * static_cast<double>(image.clipped) / static_cast<double>(image.samples));
}

void add_images(Lines& lines, const Report& report, const ImageResult& image) {
  const auto count = [&](FileStatus status) {
    return std::ranges::count(report.files, status, &FileReport::status);
  };
  add_line(lines, "files", "{} done, {} skipped, {} failed{}", count(FileStatus::ok),
           count(FileStatus::skipped), count(FileStatus::failed),
           image.passed_over == 0
               ? ""
               : fmt::format("; {} passed over", counted(image.passed_over, "other file")));
  if (image.samples == 0) return;
  add_line(lines, "pixels", "{}", describe_pixels(image, report.timing_ms.total));
  if (image.mean.empty()) return;
  const auto listed = [](const std::vector<double>& values) {
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const double value : values) texts.push_back(fmt::format("{:.3f}", value));
    return join(texts, ", ");
  };
  add_line(lines, "channels", "mean {}; std {}; in 8-bit steps", listed(image.mean),
           listed(image.std));
}

/// One line for each run of elements that one thread takes.
void add_assignments(Lines& lines, const LaunchReport& launch) {
  const auto place = [&](const std::array<std::uint64_t, 2>& at) {
    return is_two_dimensional(launch) ? fmt::format("({}, {})", at[0], at[1])
                                      : std::to_string(at[0]);
  };
  const auto& all = launch.assignments;
  for (auto first = all.begin(); first != all.end();) {
    const auto end = std::find_if(first, all.end(), [&](const Assignment& next) {
      return next.block != first->block || next.thread != first->thread;
    });
    const std::string elements =
        end - first == 1 ? fmt::format("element {}", first->element)
                         : fmt::format("elements {}-{}", first->element, (end - 1)->element);
    add_line(lines, "", "{}: block {}, thread {}", elements, place(first->block),
             place(first->thread));
    first = end;
  }
}

}  // namespace

std::optional<double> bandwidth_gbs(const Report& report) {
  double ms = report.timing_ms.kernel;  // The codec's kernels are not counted in the bytes.
  for (const KernelTime& kernel : report.timing_ms.kernels) ms -= kernel.ms;
  // The CPU's speed would be taken for that of the planned launch.
  if (ms <= 0 || report.kernel_bytes == 0 || report.planned_launch) return std::nullopt;
  return static_cast<double>(report.kernel_bytes) / ms / 1e6;
}

Lines describe_run(const Report& report) {
  Lines lines;
  if (report.device) add_line(lines, "device", "{}", describe_device(*report.device));
  add_vectors(lines, results_in(report));
  if (report.image) add_images(lines, report, *report.image);
  if (report.launch) add_launch(lines, *report.launch, false);
  if (report.planned_launch) add_launch(lines, *report.planned_launch, true);
  if (report.stream) add_stream(lines, *report.stream, report.kernel_bytes);
  add_times(lines, report);
  add_verdict(lines, report);
  return lines;
}

Lines describe_one_file(const Report& report) {
  if (!report.device || !report.image || report.image->samples == 0 || !report.image->mean.empty())
    return describe_run(report);
  Lines lines;
  std::string launch;
  if (report.launch)
    launch = "; " + describe_launch(*report.launch) +
             (report.launch->advice.empty() ? "" : "; " + report.launch->advice);
  add_line(lines, "device", "{}{}", describe_device(*report.device), launch);
  add_line(lines, "pixels", "{}", describe_pixels(*report.image, report.timing_ms.total));
  add_line(lines, "time ms", "{}", describe_times(report));
  add_verdict(lines, report);
  return lines;
}

Lines describe_plan(const Report& report, bool verbose) {
  Lines lines;
  if (report.device) add_line(lines, "device", "{}", describe_device(*report.device));
  add_vectors(lines, results_in(report));
  if (report.launch) {
    add_launch(lines, *report.launch, report.device && report.device->kind == DeviceKind::cpu);
    if (verbose) add_assignments(lines, *report.launch);
  }
  for (const FileReport& file : report.files) {
    add_line(lines, "file", "{}{}{}", file.input, file.output.empty() ? "" : " -> " + file.output,
             file.message == "dry run" ? "" : " (" + file.message + ")");
  }
  return lines;
}

const char* name_of(HostMemory memory) {
  return memory == HostMemory::pinned ? "pinned" : "pageable";
}

std::string format_cuda_version(int version) {
  return version == 0 ? "none" : fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

Lines describe_devices(const gpu::DriverInfo& driver, const std::vector<gpu::Properties>& gpus) {
  Lines lines;
  for (const gpu::Properties& gpu : gpus) {
    add_line(lines, fmt::format("gpu:{}", gpu.index),
             "{}, compute capability {}.{}, {} multiprocessors", gpu.name, gpu.major, gpu.minor,
             gpu.multiprocessors);
    add_line(lines, "", "{} memory, {:.0f} GB/s peak bandwidth, {} L2 cache",
             format_bytes(static_cast<double>(gpu.memory_bytes)), gpu.peak_bandwidth_gbs,
             format_bytes(static_cast<double>(gpu.l2_bytes)));
    add_line(lines, "", "a block: up to {} threads ({} x {} x {}), {} shared memory",
             gpu.max_block_threads, gpu.max_block[0], gpu.max_block[1], gpu.max_block[2],
             format_bytes(static_cast<double>(gpu.shared_bytes_per_block)));
    add_line(lines, "", "a grid: up to {} x {} x {} blocks", gpu.max_grid[0], gpu.max_grid[1],
             gpu.max_grid[2]);
  }
  if (gpus.empty()) add_line(lines, "gpu", "no GPU: {}", driver.why_none);
  add_line(lines, "cuda", "driver {}, runtime {}", format_cuda_version(driver.driver_version),
           format_cuda_version(driver.runtime_version));
  add_line(lines, "cpu", "{}, {}, {} SIMD, {} memory", cpu_name(),
           counted(usable_cores(), "thread"), cpu::name_of(cpu::simd_level()),
           format_bytes(static_cast<double>(usable_memory())));
  return lines;
}

}  // namespace cudakit
