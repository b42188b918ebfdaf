#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/environment.hpp"
#include "cli/file_list.hpp"
#include "cli/outcome.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "image/pixels/brightener.hpp"
#include "report/measurements.hpp"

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

/// On a terminal, asks before originals are lost to what looks like a slip.
void confirm(Request& request, const Correction& correction) {
  const auto* adjustment = std::get_if<Adjustment>(&correction);
  if (adjustment == nullptr || !request.images.backup.empty()) return;
  const int keyboard = request.files_from == "-" ? STDERR_FILENO : STDIN_FILENO;
  if (request.images.yes || isatty(keyboard) == 0 || isatty(STDERR_FILENO) == 0) return;
  const std::string excess = describe_excess(*adjustment);
  if (excess.empty()) return;
  fmt::print(stderr, "cudakit: {}\nReplace the originals anyway? [y/N] ", excess);
  std::array<char, 256> line{};
  const bool answered = read(keyboard, line.data(), line.size() - 1) > 0;
  const std::string answer = lower_case(line.data());
  if (!answered || (answer != "y\n" && answer != "yes\n"))
    fail_usage("nothing was changed; --yes goes on without asking");
  request.images.yes = true;
}

/// A batch that is reading a pipe or a terminal cannot be asked to stop. --in-place reads none.
bool may_wait_for_ever(const std::string& input) {
  std::error_code ignored;
  return std::filesystem::is_other(input, ignored);
}

bool has_destination(const ImageFiles& files) {
  return !files.output.empty() || !files.out_dir.empty() || files.in_place || !files.suffix.empty();
}

/// Adding --stats or --preview to a command shows what it would do.
int look_only(Request& request, Logger& logger) {
  const ImageFiles& files = request.images;
  if (has_destination(files)) {
    logger.write(LogLevel::warning,
                 fmt::format("no image is brightened with {}; leave it out to do that",
                             request.stats ? "--stats" : "--preview"));
  }
  if (!files.journal.empty())
    logger.write(LogLevel::warning,
                 "the journal is not read, so files that it shows done are included");
  const Report report = look_at_images(request);
  const bool adjusts = request.correction || has_destination(files);
  if (request.stats && !request.json && !report.dry_run)
    print(describe_measurements(report, adjusts, isatty(STDOUT_FILENO) != 0));
  return present(request, report, logger);
}

}  // namespace

Report look_at_images(const Request& request) {
  if (!request.preview.empty()) {
    Options options = request.options;
    if (request.stats) options.log = nullptr;  // The same is about to be said of every file.
    Report report = preview(request.images, request.correction.value_or(default_adjustment),
                            request.preview, options);
    if (!request.stats) return report;
  }
  const Adjustment unless_given =
      has_destination(request.images) ? default_adjustment : Adjustment{};
  return measure(request.images, request.correction.value_or(unless_given), request.options);
}

void complete_correction(Request& request) {
  if (!request.correction && request.choosing.denoise) request.correction = Adjustment{};
  Correction none;
  Correction& correction = request.correction ? *request.correction : none;
  auto* target = std::get_if<Target>(&correction);
  auto* match = std::get_if<Match>(&correction);
  if (request.meter && target == nullptr && match == nullptr)
    fail_usage("--meter needs --match or --target");
  if (target != nullptr) target->meter = request.meter.value_or(Meter::mean);
  if (match != nullptr) match->meter = request.meter;
  std::visit(
      [&]<class Kind>(Kind& kind) {
        if constexpr (std::is_same_v<Kind, Adjustment>) {
          if (!request.choosing_option.empty())
            fail_usage("{} needs --auto, --target, --match or --deflicker",
                       request.choosing_option);
          kind.denoise = request.choosing.denoise.value_or(0);
        } else {
          kind.choosing = request.choosing;
        }
      },
      correction);
}

int run_brighten(Request& request, Logger& logger) {
  if (request.inputs.empty() && request.files_from.empty()) {
    fail_usage("brighten-image needs an image, a folder or --files-from");
  }
  complete_correction(request);
  if (!request.files_from.empty()) add_listed_files(request);
  ImageFiles& files = request.images;
  files.inputs = std::move(request.inputs);
  files.output = request.output;
  const bool looks_only = request.stats || !request.preview.empty();
  if ((looks_only ? request.preview : files.output) == "-" && !request.options.dry_run) {
    const char* option = looks_only ? "--preview" : "-o";
    if (isatty(STDOUT_FILENO) != 0)
      fail_usage("{} -: stdout is a terminal; redirect it, or name a file", option);
    if (looks_only && (request.stats || request.json))
      fail_usage("--preview -: stdout cannot hold both the sheet and a report; name a file");
  }
  const auto* match = request.correction ? std::get_if<Match>(&*request.correction) : nullptr;
  const int readers = (std::ranges::count(files.inputs, "-") > 0 ? 1 : 0) +
                      (match != nullptr && match->file == "-" ? 1 : 0);
  const int passes = request.stats && !request.preview.empty() ? 2 : 1;
  if (passes * readers > 1) fail_usage("stdin (-) can be read only once; name a file");
  show_progress(request, logger, describe_batch_progress);
  if (looks_only) return look_only(request, logger);

  const Correction correction = request.correction.value_or(default_adjustment);
  if (files.in_place && !request.options.dry_run) confirm(request, correction);
  if (!files.output.empty()) {
    expect_one_stream();
  } else if (files.in_place || std::ranges::none_of(files.inputs, may_wait_for_ever)) {
    request.options.stop = stop_at_first_signal();
  }
  return present(request, correct(files, correction, request.options), logger);
}

}  // namespace cudakit::cli
