#include "image/batch/batch.hpp"

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/input_file.hpp"
#include "base/machine.hpp"
#include "base/output_file.hpp"
#include "base/stage.hpp"
#include "base/text.hpp"
#include "image/batch/totals.hpp"

namespace cudakit::batch {
namespace {

namespace fs = std::filesystem;

std::uint64_t memory_budget(const Options& options, unsigned threads) {
  constexpr std::uint64_t for_each_thread = 192 << 20;  // A 24-megapixel photo.
  return options.memory != 0 ? options.memory
                             : std::min(usable_memory() / 2, threads * for_each_thread);
}

/// The copies of the pixels that a codec holds at once, and one of the stream.
double working_bytes(const ImageInfo& info, std::size_t file_size, const Options& options) {
  return (info.working_copies + (options.verify.value_or(false) ? 1 : 0)) * info.decoded_bytes() +
         static_cast<double>(file_size);
}

std::string_view display_name(std::string_view input) {
  return input == "-" ? "stdin" : input;
}

/// Codecs do not know the file's name.
template <class Work>
auto in_the_name_of(const std::string& input, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::data) throw;
    fail("{}: {}", display_name(input), error.what());
  }
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) fs::create_directories(folder, error);
  if (error) fail_system(folder.native(), "make the folder", error.value());
}

}  // namespace

Batch::Batch(const Workshop& shop, Plan plan)
    : shop_(shop),
      plan_(std::move(plan)),
      journal_(shop.request, shop.brightener.adjustment(), shop.options.dry_run),
      memory_(memory_budget(shop.options, shop.pool.threads())),
      budget_(memory_, shop.pool) {
  shop_.report.image = ImageResult{.passed_over = plan_.passed_over};
  for (Item& item : plan_.items) {
    if (item.pending && shop_.request.skip_existing && item.file.output != "-" &&
        identify_file(item.file.output)) {
      item.settle(FileStatus::skipped, "the output exists");
    }
    if (item.pending) {
      ++progress_.total;
    } else {
      log_outcome(item.file, shop_.log);
    }
  }
}

void Batch::attempt(Item& item, const Report& part, const std::function<void()>& work) {
  if (!item.pending || shop_.options.stop.stop_requested()) return;
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::data) throw;
    item.settle(FileStatus::failed, error.what());
  } catch (const std::bad_alloc&) {
    item.settle(FileStatus::failed, item.file.input + ": out of memory; try a lower --memory");
  }
  if (!item.pending) account(item, part);
}

void Batch::account(Item& item, const Report& part) {
  // A warning that many files share is logged for the first few, and counted in finish().
  constexpr std::uint64_t most_logged = 3;
  const std::scoped_lock lock(mutex_);
  if (item.file.status == FileStatus::ok) {
    for (const std::string& warning : part.warnings) {
      item.file.warnings.push_back(fmt::format("{}: {}", display_name(item.file.input), warning));
      shop_.log.warn(item.file.warnings.back(), ++files_warned_[warning] <= most_logged
                                                    ? LogLevel::warning
                                                    : LogLevel::detail);
      unlogged_warnings_ += files_warned_[warning] > most_logged ? 1U : 0U;
    }
  }
  add_to_totals(shop_.report, part, item.file.status == FileStatus::ok);
  log_outcome(item.file, shop_.log);
  ++progress_.done;
  progress_.pixels = shop_.report.image.value_or(ImageResult{}).pixels;
  if (shop_.options.progress) shop_.options.progress(progress_);
}

void Batch::account(const Report& part) {
  const std::scoped_lock lock(mutex_);
  add_to_totals(shop_.report, part, false);
}

bool Batch::already_done(Item& item, Bytes file) {
  if (shop_.request.journal.empty()) return false;
  std::string reason = journal_.why_skip(item.real_output, Fingerprint(file));
  if (!reason.empty()) item.settle(FileStatus::skipped, std::move(reason));
  return !item.pending;
}

std::optional<ImageInfo> Batch::rehearse() {
  std::vector<std::optional<ImageInfo>> headers(plan_.items.size());
  shop_.pool.for_each(plan_.items.size(), [&](std::size_t index) {
    Item& item = plan_.items[index];
    attempt(item, {}, [&] {
      const Budget::Share share(budget_, item.size);
      const Buffer file = InputFile(item.file.input).read_rest();
      if (already_done(item, file.span())) return;
      headers[index] = in_the_name_of(item.file.input, [&] {
        return probe_image(file.span(), shop_.request.encoding.max_pixels);
      });
      check_writable(item.file.output, !shop_.request.out_dir.empty());
      item.settle(FileStatus::skipped, "dry run");
    });
  });
  const auto first =
      std::ranges::find_if(headers, [](const auto& header) { return header.has_value(); });
  return first == headers.end() ? std::nullopt : *first;
}

void Batch::make_out_dir() const {
  if (!shop_.request.out_dir.empty() && progress_.total > 0) make_folder(shop_.request.out_dir);
}

void Batch::run(Backend& backend, png::BandEncoder* gpu_encoder) {
  const ImageFiles& request = shop_.request;
  make_out_dir();
  const unsigned threads = shop_.pool.threads();
  const bool cores_to_spare = threads > 1 && plan_.items.size() < std::size_t{2} * threads;
  shop_.pool.for_each(plan_.items.size(), [&](std::size_t index) {
    Item& item = plan_.items[index];
    Report part;
    attempt(item, part, [&] {
      process(item, {item.file.input, request.encoding, shop_.brightener, backend, shop_.pool,
                     shop_.log, part, request.in_place, cores_to_spare, gpu_encoder});
    });
  });
}

void Batch::process(Item& item, const ImageJob& job) {
  Report& part = job.report;
  const ImageFiles& request = shop_.request;
  const std::string& input = item.file.input;
  Budget::Share share(budget_, item.size);
  const Buffer file =
      timed("read", part.timing_ms.read, [&] { return InputFile(input).read_rest(); });
  if (already_done(item, file.span())) return;
  const ImageInfo info =
      in_the_name_of(input, [&] { return probe_image(file.span(), request.encoding.max_pixels); });
  const double needed = working_bytes(info, file.size(), shop_.options);
  require_memory(needed, input);
  share.start_work(static_cast<std::uint64_t>(needed));
  if (shop_.options.stop.stop_requested()) return;

  const Rope output =
      in_the_name_of(input, [&] { return transcode(file.span(), plan_.target, job); });
  publish(item, file.span(), output, part);
}

void Batch::publish(Item& item, Bytes input, const Rope& output, Report& part) {
  const ImageFiles& request = shop_.request;
  if (!part.verified.value_or(true)) {
    part.mismatch = fmt::format("{}: {}", item.file.input, part.mismatch);
    fail("{}; nothing was written", part.mismatch);
  }
  const Stage stage("write", part.timing_ms.write);
  if (!request.out_dir.empty()) make_folder(fs::path(item.file.output).parent_path());
  OutputFile file(item.file.output);
  file.write(output);
  const auto record = [&] {
    journal_.record(item.real_output, Fingerprint(input), Fingerprint(output));
  };
  if (request.in_place) {
    // Both are on the disk before the original goes, so no crash can lose it or hide that it went.
    file.sync();
    record();
  }
  file.commit();
  if (!request.in_place && !request.journal.empty()) record();

  if (part.image) {
    part.image->bytes_in = input.size();
    part.image->bytes_out = output.size();
  }
  item.settle(FileStatus::ok, "");
}

void Batch::finish() {
  if (unlogged_warnings_ > 0) {
    shop_.log.write(LogLevel::info, "{} like those above; -v or --json lists them",
                    counted(unlogged_warnings_, "more warning"));
  }
  if (shop_.request.in_place) explain_resuming();
  for (Item& item : plan_.items) {
    if (item.pending) item.settle(FileStatus::skipped, "the batch stopped before it");
    shop_.report.files.push_back(std::move(item.file));
  }
}

void Batch::explain_resuming() {
  const ImageFiles& request = shop_.request;
  Log& log = shop_.log;
  const auto status_of = [](const Item& item) { return item.file.status; };
  const auto done =
      static_cast<std::uint64_t>(std::ranges::count(plan_.items, FileStatus::ok, status_of));
  const bool stopped = std::ranges::any_of(plan_.items, &Item::pending);
  if (done == 0 ||
      (!stopped && std::ranges::count(plan_.items, FileStatus::failed, status_of) == 0))
    return;
  if (!request.journal.empty()) {
    log.write(LogLevel::info, "to go on, run the same command again: {} shows what is done",
              request.journal);
    return;
  }
  // Even -q must show this, since the obvious next step would do harm.
  for (const Item& item : plan_.items) {
    if (stopped && item.file.status == FileStatus::ok)
      log.write(LogLevel::notice, "done: {}", item.file.input);
  }
  std::string advice = "run it on the other files only, with --journal FILE";
  try {
    if (!request.rescue_journal.empty()) {
      journal_.rescue(request.rescue_journal);
      advice = "to go on, add --journal " + shell_quoted(request.rescue_journal);
    }
  } catch (const Error& error) {
    log.write(LogLevel::warning, "{}", error.what());
  }
  log.write(LogLevel::notice,
            "{} of {} are done, and the same command would brighten those twice; {}", done,
            counted(plan_.items.size(), "file"), advice);
}

}  // namespace cudakit::batch
