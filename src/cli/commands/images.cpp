#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/temporaries.hpp"
#include "base/text/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/environment.hpp"
#include "cli/file_list.hpp"
#include "cli/outcome.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "image/brightener.hpp"

namespace cudakit::cli {
namespace {

void add_listed_files(Request& request) {
  if (request.files_from == "-" && std::ranges::count(request.inputs, "-") > 0) {
    fail_usage("--files-from -: stdin cannot hold both names and an image");
  }
  std::vector<std::string> names = read_file_list(request.files_from, request.nul_separated);
  names.insert(names.end(), request.inputs.begin(), request.inputs.end());
  request.inputs = std::move(names);
}

/// Asks before originals are lost to what looks like a slip. A script is only warned.
void confirm(const Request& request, const Adjustment& adjustment) {
  const int keyboard = request.files_from == "-" ? STDERR_FILENO : STDIN_FILENO;
  if (request.assume_yes || isatty(keyboard) == 0 || isatty(STDERR_FILENO) == 0) return;
  const std::string excess = describe_excess(adjustment);
  if (excess.empty()) return;
  fmt::print(stderr, "cudakit: {}\nReplace the originals anyway? [y/N] ", excess);
  std::array<char, 256> line{};
  const bool answered = read(keyboard, line.data(), line.size() - 1) > 0;
  const std::string answer = lower_case(line.data());
  if (!answered || (answer != "y\n" && answer != "yes\n"))
    fail_usage("nothing was changed; --yes goes on without asking");
}

/// A batch that is reading a pipe or a terminal cannot be asked to stop. --in-place reads none.
bool may_wait_for_ever(const std::string& input) {
  std::error_code ignored;
  return std::filesystem::is_other(input, ignored);
}

void choose_journals(ImageFiles& files) {
  const std::string state = user_folder("XDG_STATE_HOME", ".local/state");
  files.state_folder = state.empty() ? "" : state + "/cudakit";
  // For when that folder is out of reach, as under a read-only home.
  files.rescue_journal =
      fmt::format("{}/cudakit-{}-{}.journal", temporary_root(), std::time(nullptr), getpid());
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
  choose_journals(files);
  if (files.output == "-" && !request.options.dry_run && isatty(STDOUT_FILENO) != 0) {
    fail_usage("-o -: stdout is a terminal; redirect it, or name a file");
  }
  const Adjustment adjustment = request.adjustment.value_or(Adjustment{.factor = 1.2});
  if (files.in_place && !request.options.dry_run) confirm(request, adjustment);

  if (!files.output.empty()) {
    expect_one_stream();
  } else if (files.in_place || std::ranges::none_of(files.inputs, may_wait_for_ever)) {
    request.options.stop = stop_at_first_signal();
  }

  show_progress(request, logger, describe_batch_progress);
  return present(request, brighten(files, adjustment, request.options), logger);
}

}  // namespace cudakit::cli
