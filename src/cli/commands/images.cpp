#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "base/errors.hpp"
#include "base/input_file.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/environment.hpp"
#include "cli/outcome.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"

namespace cudakit::cli {
namespace {

void add_listed_files(Request& request) {
  if (request.files_from == "-" && std::ranges::count(request.inputs, "-") > 0) {
    fail_usage("--files-from -: stdin cannot hold both names and an image");
  }
  const Buffer list = InputFile(request.files_from).read_rest();
  std::string_view text = text_of(list.span());
  const bool by_line = !request.nul_separated;
  if (by_line && text.find('\0') != std::string_view::npos) {
    fail_usage("--files-from {}: it has NUL bytes; add -0, or save it as UTF-8",
               request.files_from);
  }
  if (by_line && text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  for (std::string_view name : split(text, by_line ? '\n' : '\0')) {
    if (by_line && name.ends_with('\r')) name.remove_suffix(1);
    if (!name.empty()) request.inputs.emplace_back(name == "-" ? "./-" : name);
  }
}

/// A batch that is reading a pipe or a terminal cannot be asked to stop. --in-place reads none.
bool may_wait_for_ever(const std::string& input) {
  std::error_code ignored;
  return std::filesystem::is_other(input, ignored);
}

std::string rescue_journal_path() {
  const std::string state = user_folder("XDG_STATE_HOME", ".local/state");
  if (state.empty()) return "";
  return fmt::format("{}/cudakit/{}-{}.journal", state, std::time(nullptr), getpid());
}

}  // namespace

int run_brighten(Request& request, Logger& logger) {
  if (request.inputs.empty() && request.files_from.empty()) {
    fail_usage("brighten-image needs an image, a folder or --files-from");
  }
  if (!request.files_from.empty()) add_listed_files(request);
  ImageFiles& files = request.images;
  files.inputs = std::move(request.inputs);
  files.output = request.output;
  files.rescue_journal = rescue_journal_path();
  if (files.output == "-" && !request.options.dry_run && isatty(STDOUT_FILENO) != 0) {
    fail_usage("-o -: stdout is a terminal; redirect it, or name a file");
  }

  if (!files.output.empty()) {
    expect_one_stream();
  } else if (files.in_place || std::ranges::none_of(files.inputs, may_wait_for_ever)) {
    request.options.stop = stop_at_first_signal();
  }

  show_progress(request, logger, describe_batch_progress);
  const Adjustment adjustment = request.adjustment.value_or(Adjustment{.factor = 1.2});
  return present(request, brighten(files, adjustment, request.options), logger);
}

}  // namespace cudakit::cli
