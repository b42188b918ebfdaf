#include "cli/spec/groups.hpp"

#include "cli/values.hpp"

namespace cudakit::cli {
namespace {

std::string kernel_help(Family family) {
  std::string help =
      "The kernel to launch (default: the fastest, " + gpu::rung_names(family).back() + ")";
  for (const gpu::Rung& rung : gpu::ladder(family)) {
    help += "\n  " + std::string(rung.name) + ": " + std::string(rung.summary);
  }
  return help;
}

}  // namespace

OptionSpec device_option() {
  return {.names = "--device",
          .value = "DEVICE",
          .help = "auto, cpu, gpu or gpu:N (default: $CUDAKIT_DEVICE, else auto)",
          .apply = [](Request& r, Text v) { r.options.device = parse_device(v); },
          .suggestions = {"auto", "cpu", "gpu"},
          .environment = "CUDAKIT_DEVICE"};
}

OptionSpec threads_option() {
  return {"--threads", "N", "CPU threads (default: every core allowed)",
          [](Request& r, Text v) { r.options.threads = parse_between(v, 1, 4096); }};
}

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  for (const TypeFacts& type : type_facts) {
    if (type.dtype != DType::boolean) names.emplace_back(type.name);
  }
  return names;
}

OptionSpec choice(std::string names, std::string value, std::string help,
                  const std::vector<std::string>& choices, void (*set)(Request&, std::size_t)) {
  return {std::move(names), std::move(value), std::move(help),
          [choices, set](Request& r, Text v) { set(r, parse_choice(v, choices)); }, choices};
}

GroupSpec launch_group(Family family) {
  const bool images = family == Family::brighten;
  return {
      "Device and launch",
      {
          device_option(),
          {"--block",
           images ? "X|XxY" : "X",
           "Threads per block, 1 to 1024 (default: auto)",
           [](Request& r, Text v) { r.options.block = parse_block(v); },
           {"auto"}},
          {"--grid", "N", "Blocks in the grid",
           [](Request& r, Text v) { r.options.grid = parse_count(v); }},
          {"--kernel", "NAME", kernel_help(family),
           [](Request& r, Text v) { r.options.kernel = parse_name(v); }, gpu::rung_names(family)},
          threads_option(),
          {"--verify", "", "Check the result against a scalar reference",
           [](Request& r, Text) { r.options.verify = true; }},
          {"--no-verify", "",
           images ? "Do not check (the default)" : "Do not check, even generated input",
           [](Request& r, Text) { r.options.verify = false; }},
          {"--dry-run", "", "Print the plan and write nothing; needs no GPU",
           [](Request& r, Text) { r.options.dry_run = true; }},
      }};
}

GroupSpec log_group() {
  return {"Reporting",
          {
              {"--json", "", "Print one JSON report in place of the result",
               [](Request& r, Text) { r.json = true; }},
              {"--log-file", "FILE", "Append the log to FILE too",
               [](Request& r, Text v) { r.log_file = parse_name(v); }},
              {"-q,--quiet", "", "Show errors only", [](Request& r, Text) { r.quiet = true; }},
              {"-v,--verbose", "", "Show more detail", [](Request& r, Text) { r.verbose = true; }},
          }};
}

}  // namespace cudakit::cli
