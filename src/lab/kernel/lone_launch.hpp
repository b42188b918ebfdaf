// compute-sanitizer watches a whole process. So a row's launch is written into a folder, and
// another cudakit, which it starts, makes that launch and nothing else.
#pragma once

#include <variant>

#include "lab/kernel/file_plan.hpp"
#include "lab/sanitizer.hpp"

namespace cudakit::lab {

struct LoneLaunch {
  int device = 0;
  Buffer cubin{};
  std::string symbol{};
  Sides grid{};
  Sides block{};
  std::uint64_t shared_bytes = 0;
  /// A number's bits, or a buffer's values.
  std::vector<std::variant<std::uint64_t, Buffer>> parameters{};
  std::vector<std::pair<std::string, Buffer>> variables{};
};

/// Names the launch's file to the other cudakit.
constexpr const char* lone_launch_variable = "CUDAKIT_LONE_LAUNCH";

/// Rejects the rows that have a finding.
void sanitize(std::vector<Row>& rows, const FilePlan& plan, const Sanitizer& sanitizer,
              const SweepRequest& request, int device);

/// All that the other cudakit does.
void make_lone_launch(const std::string& path);

/// A launch that is refused, or faults, is no failure here.
void launch_once(const LoneLaunch& launch);

}  // namespace cudakit::lab
