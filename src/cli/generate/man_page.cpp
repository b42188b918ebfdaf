#include <fmt/format.h>

#include "base/text/text.hpp"
#include "cli/generate/formats.hpp"
#include "cli/version.hpp"

namespace cudakit::cli {
namespace {

constexpr std::string_view closing_sections = R"(.SH ENVIRONMENT
.IP CUDAKIT_DEVICE
The default of \-\-device.
.IP CUDAKIT_SIMD
Caps the instruction set on the CPU: portable, sse4, avx2, avx512 or avx512\-vbmi.
.IP CUDA_VISIBLE_DEVICES
The GPUs that may be used.
.IP SLURM_CPUS_PER_TASK
Caps the default of \-\-threads.
.IP CUDACXX
The nvcc that sweep uses, before any on the PATH.
.IP NO_COLOR
Turns colour off.
.IP XDG_CACHE_HOME
Holds cudakit/winners.tsv, the blocks that sweep \-\-save has kept.
.IP XDG_STATE_HOME
Holds the journal that an interrupted \-\-in\-place batch saves.
.IP TMPDIR
Holds the files that sweep compiles, and a .npy that must wait for its length.
.SH SEE ALSO
The manual in share/doc/cudakit/docs.
)";

/// As lines of roff, none of which can be taken for a request.
std::string roff(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    std::string& escaped = lines.emplace_back(line.starts_with("  ") ? ".br\n\\&" : "\\&");
    for (const char character : line) {
      if (character == '-' || character == '\\') escaped += '\\';
      escaped += character == '^' ? "\\(ha" : std::string(1, character);
    }
  }
  return join(lines, "\n");
}

}  // namespace

std::string man_page(const Commands& commands) {
  std::string page = fmt::format(
      ".TH CUDAKIT 1 \"\" \"cudakit {}\"\n.ad l\n.SH NAME\ncudakit \\- {}\n.SH SYNOPSIS\n.nf\n",
      version_number(), program_summary);
  for (const CommandSpec& command : commands)
    page += fmt::format("\\fBcudakit {}\\fR {}\n", roff(command.name), roff(command.usage));
  page +=
      ".fi\n.SH DESCRIPTION\nResults go to stdout, and the log to stderr. Options follow the "
      "command.\n";
  for (const CommandSpec& command : commands) {
    page += fmt::format(".SH \"CUDAKIT {}\"\n{}.\n{}\n", roff(command.name), roff(command.summary),
                        roff(command.inputs));
    for (const GroupSpec& group : command.groups) {
      page += fmt::format(".SS {}\n", roff(group.title));
      for (const OptionSpec& option : group.options)
        page += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(option.synopsis()), roff(option.help));
    }
    page += ".SS Examples\n.nf\n";
    for (const std::string& example : command.examples) page += roff("cudakit " + example) + "\n";
    page += ".fi\n";
  }
  page += ".SH EXIT STATUS\n";
  for (std::size_t code = 0; code < exit_codes.size(); ++code)
    page += fmt::format(".IP {} 4\n{}.\n", code, exit_codes[code]);
  return page + std::string(closing_sections);
}

}  // namespace cudakit::cli
