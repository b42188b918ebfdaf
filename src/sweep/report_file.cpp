#include "sweep/report_file.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/text/report_json.hpp"
#include "base/text/text.hpp"
#include "sweep/rows.hpp"

namespace cudakit::sweep {
namespace {

Json identity_json(const Row& row) {
  Json json{{"kernel", row.launch.kernel}, {"n", row.size.n}};
  if (row.size.width > 0) json["size"] = {row.size.width, row.size.height};
  if (row.size.depth > 0) json["size"].push_back(row.size.depth);
  put(json, "defines", row.defines);
  json["block"] = row.launch.block;
  return json;
}

Json row_json(const Row& row, const SweepReport& report) {
  Json json = identity_json(row);
  json["grid"] = row.launch.grid;
  json["status"] = name_of(row.status);
  put(json, "reason", row.reason);
  json["checked_by"] = name_of(row.checked_by);
  if (!row.warnings.empty()) json["warnings"] = row.warnings;
  if (row.program) {
    json["original"] = row.program->original;
    put(json, "speedup", row.program->speedup);
    put(json, "source", row.program->source);
    put(json, "change", row.program->change);
    put(json, "share", row.program->share);
    json["launches"] = row.program->launches;
  }
  if (row.rounding > 0) json["rounding"] = row.rounding;
  put(json, "flops", row.flops);
  put(json, "gflops", row.gflops());
  if (row.time) {
    json["median_ms"] = row.time->median_ms;
    json["noise"] = row.time->noise;
    json["samples"] = row.time->samples;
    json["bytes"] = row.bytes;
    json["cache_warm"] = row.cache_warm;
  }
  put(json, "bandwidth_gbs", row.bandwidth_gbs);
  put(json, "percent_of_peak", report.percent_of_peak(row));
  put(json, "occupancy", row.launch.occupancy);
  put(json, "occupancy_limit", row.launch.occupancy_limit);
  put(json, "registers", row.launch.registers);
  put(json, "shared_bytes", row.launch.shared_bytes);
  json["idle_threads"] = row.launch.idle_threads;
  if (!report.dry_run) json["best"] = row.best;
  return json;
}

/// The ordered kind searches its keys one by one, and copies its values, recursively, as it grows.
using ParsedJson = nlohmann::json;

template <class T>
std::optional<T> optional_at(const ParsedJson& json, const char* key) {
  return json.contains(key) ? std::optional(json[key].get<T>()) : std::nullopt;
}

Row read_row(const ParsedJson& json) {
  using Count = std::uint64_t;
  auto size = json.value("size", std::vector<std::uint32_t>{});
  size.resize(3);
  Row row{.size = {json.at("n").get<Count>(), size[0], size[1], size[2]},
          .defines = json.value("defines", ""),
          .launch = {.kernel = json.at("kernel").get<std::string>(),
                     .grid = json.value("grid", std::array<Count, 3>{}),
                     .block = json.at("block").get<std::array<Count, 3>>(),
                     .idle_threads = json.value("idle_threads", Count{}),
                     .shared_bytes = optional_at<Count>(json, "shared_bytes"),
                     .registers = optional_at<int>(json, "registers"),
                     .occupancy = optional_at<double>(json, "occupancy"),
                     .occupancy_limit = json.value("occupancy_limit", "")},
          .reason = json.value("reason", ""),
          .warnings = json.value("warnings", std::vector<std::string>{}),
          .rounding = json.value("rounding", 0.0),
          .flops = optional_at<double>(json, "flops"),
          .bytes = json.value("bytes", Count{}),
          .cache_warm = json.value("cache_warm", false),
          .bandwidth_gbs = optional_at<double>(json, "bandwidth_gbs"),
          .best = json.value("best", false)};
  const auto status = json.at("status").get<std::string>();
  constexpr std::array statuses{RowStatus::ok, RowStatus::invalid, RowStatus::wrong};
  const auto* known =
      std::ranges::find_if(statuses, [&](RowStatus each) { return status == name_of(each); });
  if (known == statuses.end()) throw std::domain_error("a row has the status " + status);
  row.status = *known;
  for (const CheckedBy check :
       {CheckedBy::agreement, CheckedBy::reference, CheckedBy::program, CheckedBy::output}) {
    if (json.value("checked_by", "") == name_of(check)) row.checked_by = check;
  }
  if (json.contains("original")) {
    row.program = {json["original"].get<bool>(),       optional_at<double>(json, "speedup"),
                   json.value("source", ""),           json.value("change", ""),
                   optional_at<double>(json, "share"), json.value("launches", Count{})};
  }
  if (row.status == RowStatus::ok && json.contains("median_ms")) {
    row.time = {json["median_ms"].get<double>(), json.value("noise", 0.0),
                json.value("samples", Count{})};
    if (row.time->median_ms <= 0 || row.time->noise < 0)
      throw std::domain_error("a row's time is not above 0");
  }
  return row;
}

/// The parser would take memory for every level.
void refuse_deep_nesting(std::string_view text) {
  constexpr int deepest = 32;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (next == '"') in_string = !in_string;
    if (in_string) {
      at += next == '\\' ? 1 : 0;
    } else if (next == ']' || next == '}') {
      --depth;
    } else if ((next == '[' || next == '{') && ++depth > deepest) {
      throw std::domain_error(fmt::format("it is nested over {} deep", deepest));
    }
  }
}

SweepReport read_report(const ParsedJson& json) {
  SweepReport report{.subject = json.value("subject", ""),
                     .dtype = json.value("dtype", ""),
                     .call = json.value("call", ""),
                     .dry_run = json.value("dry_run", false),
                     .advice = json.value("advice", std::vector<std::string>{}),
                     .program_speedup = optional_at<double>(json, "program_speedup")};
  report.error = json.value("error", "");
  if (json.contains("timing_ms")) report.total_ms = json["timing_ms"].value("total", 0.0);
  if (json.contains("device")) {
    const ParsedJson& device = json["device"];
    report.device = {DeviceKind::gpu,
                     device.value("name", ""),
                     device.value("reason", ""),
                     optional_at<int>(device, "index"),
                     device.value("threads", 0U),
                     optional_at<double>(device, "peak_bandwidth_gbs")};
  }
  report.rows.reserve(json.at("rows").size());
  for (const ParsedJson& row : json.at("rows")) report.rows.push_back(read_row(row));
  return report;
}

}  // namespace

std::string to_json(const SweepReport& report, const std::vector<std::string>& warnings) {
  Json json{{"schema", json_schema}, {"command", "sweep"}, {"subject", report.subject}};
  if (report.dry_run) json["dry_run"] = true;
  put(json, "dtype", report.dtype);
  put(json, "call", report.call);
  if (report.device) json["device"] = device_json(*report.device);
  if (!report.dry_run) json["timing_ms"] = {{"total", report.total_ms}};
  json["rows"] = Json::array();
  for (const Row& row : report.rows) json["rows"].push_back(row_json(row, report));
  if (!report.advice.empty()) json["advice"] = report.advice;
  put(json, "program_speedup", report.program_speedup);
  json["warnings"] = warnings;
  put(json, "error", report.error);
  return dump(json);
}

std::string to_json(const Comparison& comparison, const std::vector<std::string>& warnings) {
  Json json{{"schema", json_schema},
            {"command", "compare"},
            {"regressions", std::ranges::count_if(comparison.changes, &Change::is_regression)}};
  json["warnings"] = warnings;
  for (const Change& change : comparison.changes) {
    Json row = identity_json(change.row());
    if (change.before && change.before->time) row["old_ms"] = change.before->time->median_ms;
    if (change.after && change.after->time) row["new_ms"] = change.after->time->median_ms;
    put(row, "change", change.change);
    if (change.change) row["noise"] = change.noise;
    row["verdict"] = name_of(change.verdict);
    json["rows"].push_back(row);
  }
  return dump(json);
}

SweepReport parse_report(std::string_view text, const std::string& name) {
  try {
    refuse_deep_nesting(text);
    // With a callback, the parser would go over every earlier row at the end of each.
    const ParsedJson json = ParsedJson::parse(text);
    if (json.at("schema").get<int>() > json_schema)
      fail("{}: it is from a later cudakit; compare with that one", name);
    if (json.at("command") != "sweep") throw std::domain_error("it is from another command");
    if (!json.contains("rows")) throw std::domain_error("it has no rows");
    return read_report(json);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    std::string_view cause = error.what();
    if (cause.starts_with("[json")) cause.remove_prefix(cause.find("] ") + 2);
    fail("{}: not a sweep's report: {}; make one with 'cudakit sweep ... @json'", name,
         cause.substr(0, 200));
  }
}

std::string describe_wrong_rows(const SweepReport& report) {
  const auto wrong = std::ranges::count(report.rows, RowStatus::wrong, &Row::status);
  if (wrong == 0) return "";
  return fmt::format("{} of {} {} wrong", wrong, counted(report.rows.size(), "row"),
                     wrong == 1 ? "is" : "are");
}

SweepReport load_report(const std::string& path) {
  InputFile file(path);
  SweepReport report = parse_report(text_of(file.read_at_most(64 << 20).span()), file.name());
  if (report.dry_run) fail("{}: it is from a dry run, and has no times", file.name());
  // Wrong rows are there to be compared. After any other error, rows may be missing.
  if (!report.error.empty() && report.error != describe_wrong_rows(report))
    fail("{}: its sweep ended in an error, so it cannot pass: {}", file.name(),
         report.error.substr(0, 200));
  if (std::ranges::any_of(
          report.rows, [](const Row& row) { return row.status == RowStatus::ok && !row.time; })) {
    fail("{}: not a sweep's report: a row is ok, but has no median_ms", file.name());
  }
  return report;
}

}  // namespace cudakit::sweep
