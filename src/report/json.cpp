#include "report/json.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/text/report_json.hpp"
#include "base/text/text.hpp"
#include "base/threads/machine.hpp"
#include "cpu/dispatch.hpp"
#include "report/text.hpp"

namespace cudakit {
namespace {

Json launch_json(const LaunchReport& launch, bool verbose) {
  Json json{{"kernel", launch.kernel}, {"grid", launch.grid}, {"block", launch.block}};
  put(json, "shared_bytes", launch.shared_bytes);
  put(json, "registers", launch.registers);
  put(json, "occupancy", launch.occupancy);
  put(json, "occupancy_limit", launch.occupancy_limit);
  if (launch.block_is_saved) json["saved_block"] = true;
  json["count"] = launch.count;
  json["idle_threads"] = launch.idle_threads;
  put(json, "advice", launch.advice);
  if (!verbose) return json;
  for (const Assignment& each : launch.assignments) {
    json["assignments"].push_back(
        {{"element", each.element}, {"block", each.block}, {"thread", each.thread}});
  }
  return json;
}

Json timing_json(const Report& report) {
  const Timing& ms = report.timing_ms;
  const bool on_gpu = report.device && report.device->kind == DeviceKind::gpu;
  Json json{{"startup", ms.startup}, {"read", ms.read}};
  if (on_gpu) json["upload"] = ms.upload;
  json["kernel"] = ms.kernel;
  if (on_gpu) json["download"] = ms.download;
  if (report.verified) json["verify"] = ms.verify;
  json["write"] = ms.write;
  json["total"] = ms.total;
  return json;
}

void put_speed(Json& json, const Report& report) {
  const auto bandwidth = bandwidth_gbs(report);
  put(json, "bandwidth_gbs", bandwidth);
  if (!bandwidth || !report.device || !report.device->peak_bandwidth_gbs) return;
  json["percent_of_peak"] = 100 * *bandwidth / *report.device->peak_bandwidth_gbs;
  json["cache_warm"] = report.fits_in_cache;
}

/// An object, with the values of some keys given as text.
std::string object_text(const Json& object, const std::map<std::string, std::string>& given) {
  std::vector<std::string> members;
  for (const auto& [key, value] : object.items())
    members.push_back(json_text(key) + ":" +
                      (given.contains(key) ? given.at(key) : json_text(value)));
  return "{" + join(members, ",") + "}";
}

/// A sum can be longer than the JSON library's integers.
std::string value_text(const Value& value) {
  return value.is_integer ? value.text : json_text(json_number(value.number));
}

/// Takes as many from the front of `values` as lists within lists of that shape hold.
std::string nested_text(std::span<const Value>& values, std::span<const std::uint64_t> shape) {
  if (shape.empty()) return value_text(std::exchange(values, values.subspan(1)).front());
  std::vector<std::string> items;
  items.reserve(shape[0]);
  for (std::uint64_t k = 0; k < shape[0]; ++k)
    items.push_back(nested_text(values, shape.subspan(1)));
  return "[" + join(items, ",") + "]";
}

std::string vector_text(const VectorResult& vector, bool is_one_of_several) {
  Json json = Json::object();
  if (is_one_of_several || !vector.name.empty()) json["name"] = vector.name;
  json.update({{"n", vector.n}, {"dtype", vector.dtype}, {"shape", vector.shape}});
  if (!vector.inputs.empty()) json["inputs"] = vector.inputs;
  put(json, "output", vector.output);
  put(json, "reduced_shape", vector.reduced_shape);
  std::map<std::string, std::string> given;
  for (std::span values = vector.values; !values.empty();) {
    const std::string& name = values[0].name;
    json[name] = nullptr;
    given[name] = nested_text(values, vector.reduced_shape.value_or(std::vector<std::uint64_t>{}));
  }
  put(json, "skipped", vector.skipped);
  put(json, "first_non_finite", vector.first_non_finite);
  put(json, "sum_error", vector.sum_error);
  put(json, "sum_error_bound", vector.sum_error_bound);
  return object_text(json, given);
}

/// The keys `result` and `results`, as far as the report has vectors for them.
std::map<std::string, std::string> vector_texts(const Report& report) {
  std::map<std::string, std::string> texts;
  if (report.vector) texts["result"] = vector_text(*report.vector, false);
  std::vector<std::string> each;
  std::ranges::transform(report.vectors, std::back_inserter(each),
                         [](const VectorResult& vector) { return vector_text(vector, true); });
  if (!each.empty()) texts["results"] = "[" + join(each, ",") + "]";
  return texts;
}

Json stream_json(const StreamReport& stream) {
  Json json{
      {"chunks", stream.chunks}, {"chunk_bytes", stream.chunk_bytes}, {"streams", stream.streams}};
  if (stream.host_memory) json["host_memory"] = name_of(*stream.host_memory);
  json["ms"] = stream.ms;
  json["overlap"] = stream.overlap;
  return json;
}

Json image_json(const ImageResult& image) {
  Json json{{"pixels", image.pixels},       {"samples", image.samples},
            {"clipped", image.clipped},     {"bytes_in", image.bytes_in},
            {"bytes_out", image.bytes_out}, {"passed_over", image.passed_over}};
  if (!image.mean.empty()) json.update({{"mean", image.mean}, {"std", image.std}});
  return json;
}

Json measurement_json(const Measurement& found) {
  return {{"brightness", found.brightness},
          {"p1", found.p1},
          {"median", found.median},
          {"p99", found.p99},
          {"black", found.black},
          {"white", found.white},
          {"mean", found.mean},
          {"std", found.std}};
}

Json file_json(const FileReport& file) {
  constexpr std::array statuses{"ok", "failed", "skipped"};
  Json json{{"input", file.input},
            {"output", file.output},
            {"status", statuses[static_cast<std::size_t>(file.status)]}};
  put(json, file.status == FileStatus::failed ? "error" : "reason", file.message);
  if (file.width > 0) json.update({{"width", file.width}, {"height", file.height}});
  const Adjustment& adjustment = file.tone.adjustment;
  json["adjustment"] = {{"exposure", adjustment.exposure}, {"lift", adjustment.lift},
                        {"gamma", adjustment.gamma},       {"factor", adjustment.factor},
                        {"offset", adjustment.offset},     {"shadows", adjustment.shadows},
                        {"denoise", adjustment.denoise}};
  if (file.tone.before) json["before"] = measurement_json(*file.tone.before);
  if (file.tone.after) json["after"] = measurement_json(*file.tone.after);
  if (!file.warnings.empty()) json["warnings"] = file.warnings;
  return json;
}

/// One at a time, since a tree of them all takes many times the memory of its text.
std::string files_text(const std::vector<FileReport>& files) {
  std::string text = "[";
  for (const FileReport& file : files)
    text.append(text.size() > 1 ? "," : "").append(json_text(file_json(file)));
  return text + "]";
}

}  // namespace

std::string to_json(const Report& report, const std::string& error, bool verbose) {
  Json json{{"schema", json_schema}, {"command", report.command}};
  if (report.dry_run) json["dry_run"] = true;
  if (report.device) json["device"] = device_json(*report.device);
  if (report.launch) json["launch"] = launch_json(*report.launch, verbose);
  if (report.planned_launch) {
    json["planned_launch"] = launch_json(*report.planned_launch, verbose);
    put(json["planned_launch"], "arithmetic", report.planned_launch->arithmetic);
  }
  if (report.stream) json["stream"] = stream_json(*report.stream);
  if (!report.dry_run && report.timing_ms.total > 0) json["timing_ms"] = timing_json(report);
  for (const KernelTime& kernel : report.timing_ms.kernels)
    json["codec_ms"][kernel.name] = kernel.ms;
  put_speed(json, report);
  put(json, "verified", report.verified);
  auto texts = vector_texts(report);
  for (const auto& member : texts) json[member.first] = nullptr;
  if (report.image) json["result"] = image_json(*report.image);
  if (report.command == "brighten-image") {
    json["files"] = nullptr;
    texts["files"] = files_text(report.files);
  }
  json["warnings"] = report.warnings;
  put(json, "error", error);
  return object_text(json, texts) + "\n";
}

std::string to_json(const gpu::DriverInfo& driver, const std::vector<gpu::Properties>& gpus,
                    const std::vector<std::string>& warnings) {
  Json json{{"schema", json_schema}, {"command", "devices"}, {"gpus", Json::array()}};
  for (const gpu::Properties& gpu : gpus) {
    json["gpus"].push_back(
        {{"index", gpu.index},
         {"name", gpu.name},
         {"compute_capability", std::to_string(gpu.major) + "." + std::to_string(gpu.minor)},
         {"multiprocessors", gpu.multiprocessors},
         {"memory_bytes", gpu.memory_bytes},
         {"l2_bytes", gpu.l2_bytes},
         {"peak_bandwidth_gbs", gpu.peak_bandwidth_gbs},
         {"max_block_threads", gpu.max_block_threads},
         {"max_shared_bytes", gpu.shared_bytes_per_block},
         {"max_block", gpu.max_block},
         {"max_grid", gpu.max_grid}});
  }
  put(json, "no_gpu_reason", driver.why_none);
  if (driver.driver_version != 0)
    json["driver_version"] = format_cuda_version(driver.driver_version);
  if (driver.runtime_version != 0)
    json["runtime_version"] = format_cuda_version(driver.runtime_version);
  json["cpu"] = {{"name", cpu_name()},
                 {"threads", usable_cores()},
                 {"simd", cpu::name_of(cpu::simd_level())},
                 {"memory_bytes", usable_memory()}};
  json["warnings"] = warnings;
  return dump(json);
}

}  // namespace cudakit
