#include "report/sweep_csv.hpp"

#include <fmt/format.h>

#include "base/text/text.hpp"
#include "sweep/rows.hpp"

namespace cudakit {
namespace {

std::string text_cell(std::string_view text) {
  if (text.empty()) return "";
  std::string cell = "\"";
  for (const char character : printable(inert_name(text)))
    cell.append(character == '"' ? 2 : 1, character);
  return cell + '"';
}

template <class T>
std::string number_cell(const std::optional<T>& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value ? fmt::format("{:.6g}", *value) : "";
  } else {
    return value ? std::to_string(*value) : "";
  }
}

}  // namespace

std::string to_csv(const sweep::SweepReport& report) {
  std::string csv =
      "subject,gpu,kernel,defines,n,size,block,grid,status,reason,median_ms,noise,samples,"
      "bandwidth_gbs,"
      "percent_of_peak,cache_warm,occupancy,occupancy_limit,registers,shared_bytes,best,"
      "checked_by,gflops,original,speedup,share,launches\n";
  for (const sweep::Row& row : report.rows) {
    const LaunchReport& launch = row.launch;
    const std::string time = row.time ? fmt::format("{:.6g},{:.6g},{}", row.time->median_ms,
                                                    row.time->noise, row.time->samples)
                                      : ",,";
    csv += join({text_cell(report.subject),
                 text_cell(report.device ? report.device->name : ""),
                 text_cell(launch.kernel),
                 text_cell(row.defines),
                 std::to_string(row.size.n),
                 row.size.width > 0 ? format_size(row.size) : "",
                 sweep::format_extent(launch.block),
                 sweep::format_extent(launch.grid),
                 name_of(row.status),
                 text_cell(row.reason),
                 time,
                 number_cell(row.bandwidth_gbs),
                 number_cell(report.percent_of_peak(row)),
                 fmt::format("{}", row.cache_warm),
                 number_cell(launch.occupancy),
                 text_cell(launch.occupancy_limit),
                 number_cell(launch.registers),
                 number_cell(launch.shared_bytes),
                 fmt::format("{}", row.best),
                 name_of(row.checked_by),
                 number_cell(row.gflops()),
                 row.program ? fmt::format("{}", row.program->original) : "",
                 row.program ? number_cell(row.program->speedup) : "",
                 row.program ? number_cell(row.program->share) : "",
                 row.program ? std::to_string(row.program->launches) : ""},
                ",") +
           "\n";
  }
  return csv;
}

}  // namespace cudakit
