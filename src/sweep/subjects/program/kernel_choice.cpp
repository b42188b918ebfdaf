#include "sweep/subjects/program/kernel_choice.hpp"

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "sweep/rows.hpp"
#include "sweep/source/launch_site.hpp"

namespace cudakit::sweep {
namespace {

/// By default, a kernel with less of the program's time is not swept.
constexpr double least_share = 0.01;

bool is_named(const Signature& kernel, const std::string& entry) {
  return is_called(kernel.name, entry) || is_called(kernel.without_template_arguments(), entry);
}

std::string name_some(const std::vector<std::string>& names) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> shown;
  for (std::size_t k = 0; k < std::min(names.size(), most_named); ++k)
    shown.push_back(names[k].substr(0, names[k].find('<')));
  if (names.size() > most_named) shown.push_back(fmt::format("{} more", names.size() - most_named));
  return listed(shown);
}

std::string describe_site(const LaunchSite& site, const SourceFiles& sources) {
  std::vector<std::string> constants;
  for (const std::optional<BlockConstant>& each : site.constants) {
    if (!each) continue;
    std::string text = each->name;
    if (each->value > 0) text += fmt::format("{}{}", text.empty() ? "" : " = ", each->value);
    if (!each->place.empty()) text += " (" + sources.describe_place(each->place) + ")";
    if (std::ranges::count(constants, text) == 0) constants.push_back(text);
  }
  return fmt::format(
      "{}: {}{}", sources.describe_place(site.place),
      constants.empty() ? "no constant was found to set its block"
                        : "its block is set by " + listed(constants),
      site.is_compiled_in ? ". The kernel uses that too, so each block needs a build" : "");
}

}  // namespace

std::vector<const KernelProfile*> choose_kernels(const Profile& profile,
                                                 const std::vector<std::string>& entries,
                                                 const std::string& subject, Log& log) {
  const bool is_by_name = !entries.empty() && entries != std::vector<std::string>{"all"};
  std::vector<const KernelProfile*> kernels;
  std::ranges::transform(profile.kernels, std::back_inserter(kernels),
                         [](const KernelProfile& each) { return &each; });
  std::ranges::sort(kernels, std::greater(), [](const KernelProfile* each) {
    return std::tie(each->nanoseconds, each->symbol);
  });
  std::vector<const KernelProfile*> chosen;
  std::vector<std::string> all;
  std::map<std::string, std::vector<std::string>> left_out;
  for (const KernelProfile* kernel : kernels) {
    const std::string& name = all.emplace_back(kernel->label);
    const auto is_its_name = [&](const auto& entry) { return is_named(kernel->signature, entry); };
    if (is_by_name && std::ranges::none_of(entries, is_its_name)) {
      left_out[phrase("not named by @entry")].push_back(name);
    } else if (!is_by_name && kernel->is_of_a_library()) {
      left_out["of libraries"].push_back(name);
    } else if (entries.empty() && profile.share_of(*kernel).value_or(1) < least_share) {
      left_out["under 1% of the time"].push_back(name);
    } else if (!kernel->can_be_held()) {
      left_out["only in graphs"].push_back(name);
      log.warn(fmt::format("{} is launched only from a graph ({}), and was not swept", name,
                           counted(kernel->graph_launches, "time")));
    } else {
      chosen.push_back(kernel);
    }
  }
  log.write(LogLevel::info, "profile  {} took {:.3g} ms on the GPU", counted(all.size(), "kernel"),
            static_cast<double>(profile.nanoseconds) / 1e6);
  std::vector<std::string> reasons;
  for (const auto& [why, names] : left_out) {
    reasons.push_back(
        fmt::format("{} {}: {}", counted(names.size(), "kernel"), why, name_some(names)));
    log.write(LogLevel::info, "left out {}", reasons.back());
  }
  for (const std::string& entry : entries) {
    if (is_by_name &&
        std::ranges::none_of(kernels, [&](auto* each) { return is_named(each->signature, entry); }))
      fail_usage("@entry {}: the program does not launch it, only {}", entry, name_some(all));
  }
  if (!chosen.empty()) return chosen;
  fail(
      "{}: it has no kernel to sweep, only {}. Name one with @entry, or sweep a graph's from its "
      ".cu file",
      subject, join(reasons, "; "));
}

std::vector<std::string> list_kernels(const SourceFiles& sources,
                                      const std::vector<Setting>& macros,
                                      const KernelOptions& options) {
  std::vector<std::string> lines{"The program builds."};
  for (const SourceFile& file : sources.all()) {
    for (const KernelOutline& kernel : file.outline.kernels) {
      const LaunchSite site = find_launch_site(
          sources, {}, {.name = kernel.name, .outline = &kernel}, {}, macros, options);
      lines.push_back(site.place.empty()
                          ? kernel.name + ": no launch of it was found in the source."
                          : fmt::format("{}, {}.", kernel.name, describe_site(site, sources)));
    }
  }
  return lines;
}

}  // namespace cudakit::sweep
