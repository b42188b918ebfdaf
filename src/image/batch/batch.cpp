#include "image/batch/batch.hpp"

#include <algorithm>
#include <filesystem>

#include "base/block_cache.hpp"
#include "base/errors.hpp"
#include "base/input_file.hpp"
#include "base/machine.hpp"
#include "base/output_file.hpp"
#include "base/stage.hpp"
#include "base/text.hpp"
#include "cpu/cpu_backend.hpp"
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

/// A crash can leave an output empty.
bool has_contents(const std::string& path) {
  std::error_code error;
  return path != "-" && fs::file_size(path, error) > 0 && !error;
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
      resumption_(shop.request, shop.brightener.adjustment(), plan_, shop.options.dry_run,
                  shop.log),
      memory_(memory_budget(shop.options, shop.pool.threads())),
      budget_(memory_, shop.pool) {
  shop_.report.image = ImageResult{.passed_over = plan_.passed_over};
  if (plan_.items.empty() && shop_.request.shard.count == 1) shop_.log.warn("found no images");
  if (plan_.subfolders_left > 0) {
    shop_.log.write(LogLevel::warning, "left out {}; -r looks in subfolders too",
                    counted(plan_.subfolders_left, "subfolder"));
  }
  for (Item& item : plan_.items) {
    if (item.pending && shop_.request.skip_existing && has_contents(item.file.output)) {
      item.settle(FileStatus::skipped, "the output exists");
    }
    if (item.pending) {
      ++progress_.total;
    } else {
      log_outcome(item.file, shop_.log);
    }
  }
}

void Batch::attempt(Item& item, const Report& part, const std::function<void()>& work, bool alone) {
  if (!item.pending || shop_.options.stop.stop_requested()) return;
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::data) throw;
    item.settle(FileStatus::failed, error.what());
  } catch (const std::bad_alloc&) {
    if (alone) {
      item.settle(FileStatus::failed,
                  item.file.input +
                      ": out of memory, even with no other image "
                      "in hand; it needs a higher limit (ulimit -v) or a larger machine");
    }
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
  using Earlier = Resumption::Earlier;
  const Earlier earlier = resumption_.look_up(item, file);
  if (earlier == Earlier::done) {
    item.settle(FileStatus::skipped, "the journal shows it done");
  } else if (earlier == Earlier::changed_since &&
             (shop_.request.in_place || is_whole(item.real_output))) {
    item.settle(FileStatus::skipped, "the journal shows it done, and it has changed since");
  }
  return !item.pending;
}

/// Tells an output that someone has edited from one that a crash has damaged.
bool Batch::is_whole(const std::string& output) const try {
  const Buffer file = InputFile(output).read_rest();
  probe_image(file.span(), shop_.request.encoding.max_pixels);
  cpu::CpuBackend backend(shop_.pool);
  Log unheard({});
  Report unused;
  transcode(file.span(), nullptr,
            {output, {}, shop_.brightener, backend, shop_.pool, unheard, unused});
  return true;
} catch (const Error&) {
  return false;
}

/// What is no image is refused by its first bytes, however long it is.
Buffer Batch::read(const Item& item) const {
  constexpr std::size_t worth_a_look = 1 << 20;
  InputFile file(item.file.input);
  if (file.remaining().value_or(worth_a_look) >= worth_a_look) {
    const Bytes start = file.peek(recognition_bytes);
    in_the_name_of(item.file.input, [&] { format_of(start); });
  }
  return file.read_rest();
}

std::optional<ImageInfo> Batch::rehearse() {
  std::vector<std::optional<ImageInfo>> headers(plan_.items.size());
  shop_.pool.for_each(plan_.items.size(), [&](std::size_t index) {
    Item& item = plan_.items[index];
    attempt(
        item, {},
        [&] {
          const Budget::Share share(budget_, item.size);
          const Buffer file = read(item);
          if (already_done(item, file.span())) return;
          headers[index] = in_the_name_of(item.file.input, [&] {
            return probe_image(file.span(), shop_.request.encoding.max_pixels);
          });
          check_writable(item.file.output, !shop_.request.out_dir.empty());
          item.settle(FileStatus::skipped, "dry run");
        },
        true);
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
  const auto take = [&](Item& item, bool alone) {
    Report part;
    attempt(
        item, part,
        [&] {
          process(item, {item.file.input, request.encoding, shop_.brightener, backend, shop_.pool,
                         shop_.log, part, request.in_place, cores_to_spare, gpu_encoder});
        },
        alone || item.size == 0);  // A pipe cannot be read again.
  };
  shop_.pool.for_each(plan_.items.size(), [&](std::size_t k) { take(plan_.items[k], false); });
  for (Item& item : plan_.items) {
    if (item.pending) release_idle_blocks();
    take(item, true);
  }
}

void Batch::process(Item& item, const ImageJob& job) {
  Report& part = job.report;
  const ImageFiles& request = shop_.request;
  const std::string& input = item.file.input;
  Budget::Share share(budget_, item.size);
  const Buffer file = timed("read", part.timing_ms.read, [&] { return read(item); });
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
  const bool unchanged = output.size() == input.size() && output.parts().size() == 1 &&
                         output.parts()[0].data() == input.data();
  if (!request.in_place || !unchanged) {
    if (!request.out_dir.empty()) make_folder(fs::path(item.file.output).parent_path());
    OutputFile file(item.file.output);
    file.write(output);
    if (request.in_place) {
      // Both are on the disk before the original goes, so no crash can lose it or hide that it
      // went.
      file.sync();
      resumption_.record(item, input, output);
    }
    file.commit();
    if (!request.in_place) resumption_.record(item, input, output);
  }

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
  if (!shop_.options.dry_run) {
    resumption_.finish(plan_.items, shop_.options.stop.stop_requested() ||
                                        std::ranges::any_of(plan_.items, &Item::pending));
  }
  for (Item& item : plan_.items) {
    if (item.pending) item.settle(FileStatus::skipped, "the batch stopped before it");
    shop_.report.files.push_back(std::move(item.file));
  }
}

}  // namespace cudakit::batch
