// What every JSON report shares.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>

#include "cudakit/report.hpp"

namespace cudakit {

using Json = nlohmann::ordered_json;

constexpr int json_schema = 1;

inline Json json_number(double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return value;
}

// Keys that do not apply are left out.
template <class T>
void put(Json& object, const char* key, const std::optional<T>& value) {
  if (!value) return;
  if constexpr (std::is_floating_point_v<T>) {
    object[key] = json_number(*value);
  } else {
    object[key] = *value;
  }
}

inline void put(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

inline Json device_json(const DeviceReport& device) {
  Json json{{"kind", device.kind == DeviceKind::gpu ? "gpu" : "cpu"},
            {"name", device.name},
            {"reason", device.reason},
            {"threads", device.threads}};
  put(json, "index", device.index);
  put(json, "peak_bandwidth_gbs", device.peak_bandwidth_gbs);
  return json;
}

inline std::string json_text(const Json& json) {
  // A file name need not be UTF-8, but JSON must be.
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

inline std::string dump(const Json& json) {
  return json_text(json) + "\n";
}

}  // namespace cudakit
