#include "image/batch/batch.hpp"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/block_cache.hpp"
#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/files/input_file.hpp"
#include "base/threads/machine.hpp"
#include "base/threads/stage.hpp"
#include "cpu/cpu_backend.hpp"
#include "image/batch/writing.hpp"
#include "image/metadata/file_curve.hpp"
#include "image/preview/mark.hpp"
#include "image/routes.hpp"

namespace cudakit::batch {
namespace {

namespace fs = std::filesystem;

std::uint64_t memory_budget(const Options& options, unsigned threads) {
  constexpr std::uint64_t for_each_thread = 192 << 20;  // A 24-megapixel photo.
  return options.memory != 0 ? options.memory
                             : std::min(usable_memory() / 2, threads * for_each_thread);
}

/// Codecs do not know the file's name.
template <class Work>
auto in_the_name_of(const Item& item, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::data) throw;
    fail("{}: {}", item.name(), error.what());
  }
}

/// A crash can leave an output empty.
bool is_filled(const std::string& path) {
  std::error_code error;
  return path != "-" && fs::file_size(path, error) > 0 && !error;
}

}  // namespace

Batch::Batch(Context context, Plan plan, const Batch* ahead_of)
    : context_(std::move(context)),
      plan_(std::move(plan)),
      resumption_(ahead_of != nullptr && ahead_of->resumption_->is_in_place()
                      ? ahead_of->resumption_
                      : std::make_shared<Resumption>(context_.request, context_.rule, plan_,
                                                     context_.options.dry_run, context_.log)),
      budget_(memory_budget(context_.options, context_.pool.threads()), context_.pool),
      tally_(context_.options, context_.log, context_.report,
             std::holds_alternative<Adjustment>(context_.brightener.rule())) {
  context_.report.image = ImageResult{.passed_over = plan_.left_out.files};
  plan_.left_out.write_to(context_.log, context_.request);
  refill(std::exchange(plan_.items, {}));
}

void Batch::refill(std::vector<Item> items) {
  plan_.items = std::move(items);
  for (Item& item : plan_.items) {
    item.file.tone.adjustment = context_.brightener.adjustment();
    if (item.pending && context_.request.skip_existing && is_filled(item.file.output))
      item.settle(FileStatus::skipped, "the output exists");
    tally_.expect(item);
  }
}

std::optional<ImageInfo> Batch::rehearse() {
  is_last_try_ = true;
  std::vector<std::optional<ImageInfo>> headers(plan_.items.size());
  context_.pool.for_each(plan_.items.size(), [&](std::size_t index) {
    Item& item = plan_.items[index];
    const Budget::Share share(budget_, item.size);
    const std::unique_ptr<OpenFile> file = open(item);
    if (!file) return;
    headers[index] = file->image->info();
    attempt(*file, [&] {
      if (!context_.brightener.only_measures() && !context_.sink)
        check_output(context_.request, item, file->contents);
      item.settle(FileStatus::skipped, "dry run");
    });
  });
  const auto first =
      std::ranges::find_if(headers, [](const auto& header) { return header.has_value(); });
  return first == headers.end() ? std::nullopt : *first;
}

void Batch::run(const Backends& backends) {
  run_once(backends, nullptr);
  // What ran out of memory beside other files may fit alone, and another process's file comes free.
  is_last_try_ = true;
  for (Item& item : plan_.items) {
    if (item.pending) release_idle_blocks();
    if (const std::unique_ptr<OpenFile> file = open(item)) brighten_on_cpu(*file, backends);
  }
}

void Batch::run_once(const Backends& backends,
                     const std::function<void(std::unique_ptr<OpenFile>&)>& divert) {
  if (!context_.request.out_dir.empty() && tally_.expects_any())
    make_folder(context_.request.out_dir);
  std::vector<Item*> pending;
  for (Item& item : plan_.items) {
    if (item.pending) pending.push_back(&item);
  }
  context_.pool.for_each(pending.size(), [&](std::size_t index) {
    Budget::Share share(budget_, pending[index]->size);
    std::unique_ptr<OpenFile> file = open(*pending[index]);
    if (file && divert) divert(file);
    if (file) brighten_within(share, *file, backends);
  });
}

void Batch::finish() {
  if (!context_.options.dry_run) {
    resumption_->finish(plan_.items, context_.options.stop.stop_requested() ||
                                         std::ranges::any_of(plan_.items, &Item::pending));
  }
  tally_.finish(plan_.items, context_.brightener.purpose());
}

void Batch::attempt(OpenFile& file, const std::function<void()>& work) {
  Item& item = file.item;
  if (!item.pending || context_.options.stop.stop_requested()) return;
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::data) throw;
    item.settle(FileStatus::failed, error.what());
  } catch (const std::bad_alloc&) {
    if (!is_last_try_ && item.size > 0) return;  // A pipe could not be read again.
    item.settle(FileStatus::failed,
                fmt::format("{}: out of memory, even with no other image in hand; it needs a "
                            "higher limit (ulimit -v) or a larger machine",
                            item.name()));
  }
  if (!item.pending) tally_.add(item, file.part);
}

std::unique_ptr<OpenFile> Batch::open(Item& item) {
  if (!item.pending) return nullptr;
  std::unique_ptr<OpenFile> file(new OpenFile{item});
  attempt(*file, [&] {
    if (!claim(*file)) return;
    const Stage stage("read", file->part.timing_ms.read);
    read(*file);
    if (is_to_be_skipped(*file)) return;
    in_the_name_of(item, [&] {
      auto image = parse_image(file->contents, context_.request.encoding.max_pixels);
      item.file.width = image->info().shape.width;
      item.file.height = image->info().shape.height;
      file->own_tone = own_tone_for(item, *image);
      file->image = std::move(image);
    });
  });
  if (!file->image) file.reset();
  return file;
}

bool Batch::claim(OpenFile& file) const {
  if (context_.brightener.only_measures()) return true;
  for (bool has_said = false; !context_.options.stop.stop_requested(); has_said = true) {
    if (std::optional<Resumption::Claim> claim = resumption_->claim(file.item)) {
      file.claim = std::move(*claim);
      return true;
    }
    if (!is_last_try_) break;
    if (!has_said)
      context_.log.write(LogLevel::detail, "waiting  {}: another cudakit has it", file.item.name());
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

// A file is read and not mapped, since a mapped file that is cut short kills the process.
void Batch::read(OpenFile& file) const {
  constexpr std::size_t worth_a_look = 1 << 20;
  Item& item = file.item;
  ImageSource source = item.source();
  const std::uint64_t size = source.size();
  // What is no image is refused by its first bytes, however long it is.
  if (size == 0 || size >= worth_a_look) {
    const Bytes start = source.start(recognition_bytes);
    in_the_name_of(item, [&] { format_of(start); });
  }
  file.contents = source.read_all(file.storage);
  if (file.contents.size() < size)
    fail("{}: it was cut short while it was being read", item.name());
  if (file.contents.size() != item.size) item.histogram.reset();  // It is of another version.
}

std::unique_ptr<Brightener> Batch::own_tone_for(const Item& item, const ImageFile& image) const {
  const Brightener& model = context_.brightener;
  std::shared_ptr<const TransferCurve> curve =
      model.needs_light() ? curve_of(image.metadata()) : nullptr;
  if (!model.measures() && !curve) return nullptr;
  ToneRule rule = model.rule();
  if (item.aim) std::get<Aim>(rule).brightness = *item.aim;
  auto own =
      std::make_unique<Brightener>(rule, model.verifies(), model.purpose(), std::move(curve));
  if (item.histogram && !own->needs_miniature()) own->learn({*item.histogram}, context_.pool);
  return own;
}

bool Batch::is_to_be_skipped(OpenFile& file) {
  using Earlier = Resumption::Earlier;
  Item& item = file.item;
  const ImageFiles& request = context_.request;
  const bool is_asked_for = item.is_named && (!request.output.empty() || context_.sink ||
                                              context_.brightener.only_measures());
  if (!is_asked_for && sheet::is_sheet(file.contents)) {
    item.settle(FileStatus::skipped, sheet::why_skipped);
    return true;
  }
  const Earlier earlier = resumption_->look_up(item, file.contents);
  if (earlier == Earlier::done) {
    item.settle(FileStatus::skipped, "the journal shows it done");
    return true;
  }
  if (resumption_->is_in_place()) {
    if (earlier == Earlier::replaced)
      file.part.warnings.emplace_back(
          "it is not the result that the journal has under its name, so is taken for a new image");
    return false;
  }
  if (item.output_is_new || request.overwrite || context_.sink) return false;
  const bool is_edited = earlier == Earlier::replaced && is_whole(item.real_output);
  if (is_edited ||
      (earlier == Earlier::not_done && !item.may_replace && is_filled(item.real_output))) {
    fail(
        "{}: its output, {}, {}; give @overwrite to replace that, or @skip_existing to keep it",
        item.name(), item.file.output,
        is_edited ? "has changed since the journal recorded it" : "exists, and may be an original");
  }
  item.may_replace = true;
  return false;
}

/// Tells an output that someone has edited from one that a crash has damaged.
bool Batch::is_whole(const std::string& output) const try {
  const Buffer file = InputFile(output).read_rest();
  cpu::CpuBackend backend(context_.pool);
  Report unused;
  const ImageEncoding& encoding = context_.request.encoding;
  std::ignore = parse_image(file.span(), encoding.max_pixels)
                    ->decode({output, encoding, context_.brightener, backend, context_.pool,
                              context_.log, unused});
  return true;
} catch (const Error&) {
  return false;
}

ImageJob Batch::job_for(OpenFile& file, const Backends& backends) const {
  const unsigned threads = context_.pool.threads();
  return {file.item.file.input,
          context_.request.encoding,
          file.own_tone ? *file.own_tone : context_.brightener,
          backends.backend,
          context_.pool,
          context_.log,
          file.part,
          needs_consent(context_.request),
          threads > 1 && plan_.items.size() < std::size_t{2} * threads,
          backends.gpu,
          backends.tones_on_gpu,
          context_.request.in_place,
          Role::main,
          &file.head_start};
}

void Batch::brighten_on_cpu(OpenFile& file, const Backends& backends) {
  Budget::Share share(budget_, 0);
  brighten_within(share, file, backends);
}

void Batch::brighten_within(Budget::Share& share, OpenFile& file, const Backends& backends) {
  const std::uint64_t needed = working_bytes(*file.image, plan_.target, job_for(file, backends));
  share.start_work(needed);
  complete(file, backends, [&](const ImageJob& job) {
    require_memory(static_cast<double>(needed), "the image");
    if (context_.inspect) context_.inspect(file.item, *file.image, job);
    return cudakit::brighten_on_cpu(*file.image, plan_.target, job);
  });
}

void Batch::complete(OpenFile& file, const Backends& backends,
                     const std::function<Rope(const ImageJob&)>& produce) {
  attempt(file, [&] {
    publish(file, in_the_name_of(file.item, [&] { return produce(job_for(file, backends)); }));
  });
}

void Batch::keep_light(Item& item, const ImageSurvey& survey) const {
  item.original_light = light_of_frame(survey);
  if (context_.keeps_histograms && survey.histogram.depth() <= 8)
    item.histogram = std::make_shared<Histogram>(survey.histogram);
}

void Batch::publish(OpenFile& open_file, const Rope& output) {
  Item& item = open_file.item;
  Report& part = open_file.part;
  const Bytes input = open_file.contents;
  if (!part.verified.value_or(true)) {
    part.mismatch = fmt::format("{}: {}", item.name(), part.mismatch);
    fail("{}; nothing was written", part.mismatch);
  }
  if (context_.rule.deflicker_frames > 0 && !item.aim) {
    if (item.lacks_frame.empty())
      fail("{}: it could not be read when the frames were measured", item.name());
    fail(
        "{}: left for later, because its brightness depends on {}, which cannot be read; mend or "
        "remove that",
        item.name(), item.lacks_frame);
  }
  if (!context_.brightener.only_measures()) {
    const Stage stage("write", part.timing_ms.write);
    context_.sink ? context_.sink(item, output)
                  : write_output(context_.request, item, input, output, *resumption_);
  }
  if (const Brightener* own = open_file.own_tone.get()) {
    item.file.tone = own->tone();
    const Aim* aim = std::get_if<Aim>(&own->rule());
    if (aim != nullptr && aim->method == Aim::Method::none) keep_light(item, own->survey());
  }
  if (part.image) {
    part.image->bytes_in = input.size();
    part.image->bytes_out = output.size();
  }
  item.settle(FileStatus::ok, "");
}

}  // namespace cudakit::batch
