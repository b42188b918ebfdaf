#include "sweep/check/sanitizer.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"

namespace cudakit::sweep {
namespace {

constexpr std::string_view prefix = "========= ";

/// What follows the prefix, with the indentation. Nothing for the program's own output.
std::optional<std::string_view> said_by_the_tool(std::string_view line) {
  const std::size_t at = line.find(prefix);
  return at == std::string_view::npos ? std::nullopt
                                      : std::optional(line.substr(at + prefix.size()));
}

/// From "Read access at k(float *)+0x130 in a.cu:35 [8 hazards]", "Read access at a.cu:35".
std::string without_the_address(std::string_view text) {
  text = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  if (text.ends_with("hazards]")) text = text.substr(0, text.rfind(" ["));
  const std::size_t at = text.starts_with("at ") ? 0 : text.find(" at ");
  const std::size_t in = text.find(" in ");
  if (at == std::string_view::npos || in == std::string_view::npos || in < at)
    return std::string(text);
  return fmt::format("{} {}", text.substr(0, text.find(' ', at + 1)), text.substr(in + 4));
}

/// A race within a warp is only a warning to the tool, but a race all the same.
bool starts_a_finding(std::string_view text) {
  const auto says = [&](const char* words) { return text.find(words) != std::string_view::npos; };
  return !text.starts_with(' ') &&
         (says("Race reported") || says("Invalid __") || text.starts_with("Invalid ") ||
          text.starts_with("Misaligned") || text.starts_with("Out-of-range") ||
          text.starts_with("Illegal") || text.starts_with("Stack overflow") ||
          text.starts_with("Warp "));
}

std::string complaint_in(const RunOutcome& outcome) {
  for (const std::string_view line : split(outcome.output, '\n')) {
    const std::optional<std::string_view> text = said_by_the_tool(line);
    if (text && *text != "COMPUTE-SANITIZER" && text->find("SUMMARY") == std::string_view::npos)
      return std::string(*text);
  }
  return outcome.failure.empty() ? "it gave no summary" : outcome.failure;
}

}  // namespace

std::string first_finding(std::string_view output) {
  std::vector<std::string> parts;
  for (const std::string_view line : split(output, '\n')) {
    const std::optional<std::string_view> text = said_by_the_tool(line);
    if (!text || (parts.empty() && !starts_a_finding(*text))) continue;
    if (!parts.empty() && !text->starts_with(' ')) break;
    const std::size_t race = text->find("Race reported");
    parts.push_back(without_the_address(text->substr(race == std::string_view::npos ? 0 : race)));
    if (parts.size() == 2) break;
  }
  return join(parts, " ");
}

Sanitizer::Sanitizer(const Nvcc* nvcc, const KernelOptions& options)
    : is_asked_for_(options.sanitize), path_(find_on_path("compute-sanitizer")), limits_(options) {
  constexpr double slowdown = 60;
  if (is_asked_for_) limits_.silence = limits_.launch *= slowdown;
  if (path_.empty() && nvcc != nullptr) path_ = nvcc->toolkit_path("bin/compute-sanitizer");
  if (is_asked_for_ && !is_executable(path_)) {
    throw Error(ErrorKind::gpu,
                phrase("@sanitize needs compute-sanitizer, which is neither on the PATH nor beside "
                       "nvcc; install it from the CUDA Toolkit"));
  }
}

bool Sanitizer::check(Row& row, const Invocation& program, const std::string& symbol,
                      const Runner& run) const {
  if (!is_executable(path_)) return false;
  for (const std::string tool : {"memcheck", "racecheck"}) {
    if (row.status != RowStatus::ok || (tool == "memcheck" && !is_asked_for_)) continue;
    // A program's own output could push the tool's out of what is kept.
    const TemporaryFolder folder;
    const std::string log = folder.path() + "/log";
    write_file(log, {});
    Invocation invocation = program;
    // The tool finds nothing in a launch that the program never waits for, so it must wait. Its
    // --launch-count also counts other kernels' launches, and so would leave this one unchecked.
    invocation.arguments.insert(
        invocation.arguments.begin(),
        {path_, "--tool", tool, "--kernel-name", "kne=" + symbol, "--report-api-errors", "no",
         "--force-synchronization-limit", "1", "--print-limit", "1", "--print-level",
         is_asked_for_ ? "warn" : "error", "--log-file", log});
    RunOutcome outcome = run(invocation, limits_);
    outcome.output = text_of(InputFile(log).read_rest().span());
    const auto says = [&](const char* words) {
      return outcome.output.find(words) != std::string::npos;
    };
    if (const std::string finding = first_finding(outcome.output); !finding.empty()) {
      row.reject(RowStatus::wrong, fmt::format("{}: {}", tool, finding));
    } else if (!outcome.failure.empty() ||
               !(says("ERROR SUMMARY: 0 errors") || says("RACECHECK SUMMARY: 0 hazards"))) {
      if (is_asked_for_) {
        row.reject(RowStatus::invalid,
                   fmt::format("{} could not check it: {}", tool, complaint_in(outcome)));
      }
      return false;
    }
  }
  return true;
}

}  // namespace cudakit::sweep
