#include "lab/sanitizer.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/thread_pool.hpp"
#include "lab/agent/protocol.hpp"

namespace cudakit::lab {
namespace {

constexpr std::string_view prefix = "========= ";
constexpr unsigned at_once = 3;  // Each has the whole problem in the GPU's memory.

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

std::string complaint_in(const ProgramResult& result) {
  for (const std::string& line : result.lines) {
    const std::optional<std::string_view> text = said_by_the_tool(line);
    if (text && *text != "COMPUTE-SANITIZER" && text->find("SUMMARY") == std::string_view::npos)
      return std::string(*text);
  }
  return fmt::format("it ended before the launch, with status {}", result.status);
}

}  // namespace

std::string first_finding(const std::vector<std::string>& output) {
  std::vector<std::string> parts;
  for (const std::string& line : output) {
    const std::optional<std::string_view> text = said_by_the_tool(line);
    if (!text || (parts.empty() && !starts_a_finding(*text))) continue;
    if (!parts.empty() && !text->starts_with(' ')) break;
    const std::size_t race = text->find("Race reported");
    parts.push_back(without_the_address(text->substr(race == std::string_view::npos ? 0 : race)));
    if (parts.size() == 2) break;
  }
  return join(parts, " ");
}

Sanitizer::Sanitizer(const Nvcc& nvcc) : path_(find_on_path("compute-sanitizer")) {
  if (path_.empty()) path_ = nvcc.toolkit_path("bin/compute-sanitizer");
  if (!is_executable(path_)) {
    throw Error(ErrorKind::gpu,
                phrase("@sanitize needs compute-sanitizer, which is neither on the PATH nor beside "
                       "nvcc; install it from the CUDA Toolkit"));
  }
}

void Sanitizer::check(const Job& job, const std::string& tool, double seconds) const {
  Invocation invocation = job.launcher;
  invocation.arguments.insert(invocation.arguments.begin(),
                              {path_, "--tool", tool, "--kernel-name", "kne=" + job.symbol,
                               "--report-api-errors", "no", "--print-limit", "1"});
  const ProgramResult result = run_program(invocation, seconds);
  const auto says = [&](const char* words) {
    return std::ranges::any_of(result.lines, [&](const std::string& line) {
      return line.find(words) != std::string::npos;
    });
  };
  if (const std::string finding = first_finding(result.lines); !finding.empty()) {
    job.row->reject(RowStatus::wrong, tool + ": " + finding);
  } else if (result.timed_out) {
    job.row->reject(
        RowStatus::invalid,
        phrase("the time limit: {} had not ended after {} s (@timeout)", tool, seconds));
  } else if (!says(agent::launched_once) ||
             !(says("ERROR SUMMARY: 0 errors") || says("RACECHECK SUMMARY: 0 hazards"))) {
    job.row->reject(RowStatus::invalid,
                    fmt::format("{} could not check it: {}", tool, complaint_in(result)));
  }
}

void Sanitizer::check(const std::vector<Job>& jobs, const SweepRequest& request) const {
  constexpr double slowdown = 60;
  for (const char* tool : {"memcheck", "racecheck"}) {
    request.show_status(fmt::format("{} of {}", tool, counted(jobs.size(), "row")));
    ThreadPool(at_once).for_each(jobs.size(), [&](std::size_t k) {
      if (jobs[k].row->status == RowStatus::ok)
        check(jobs[k], tool, slowdown * request.kernel.seconds_for_a_launch());
    });
  }
}

}  // namespace cudakit::lab
