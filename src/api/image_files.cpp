// brighten-image on files: plan the batch, measure what it depends on, and run it.
#include <functional>

#include "api/correction.hpp"
#include "api/frames.hpp"
#include "api/image_run.hpp"
#include "base/errors.hpp"
#include "image/batch/flicker.hpp"
#include "image/decoding.hpp"
#include "image/preview/collection.hpp"

namespace cudakit {
namespace {

/// The same request, with nothing that concerns writing.
ImageFiles for_reading(const ImageFiles& files) {
  return {.shard = files.shard,
          .encoding = {.max_pixels = files.encoding.max_pixels},
          .types = files.types,
          .suffix = files.suffix};
}

std::string reference_of(const Correction& correction) {
  const Match* match = std::get_if<Match>(&correction);
  return match != nullptr ? match->file : "";
}

class FileJob {
 public:
  FileJob(Run& run, const ImageFiles& files, const Correction& correction, Purpose purpose)
      : run_(run),
        reading_(for_reading(files)),
        request_(purpose == Purpose::brighten ? files : reading_),
        rule_(rule_of(correction, files.encoding, run)),
        brightener_(rule_.tone, run.options().verify.value_or(false), purpose),
        plan_(batch::make_plan(files, run.pool(), purpose, reference_of(correction),
                               [&](const std::vector<batch::Found>& found) {
                                 if (purpose == Purpose::brighten)
                                   anticipate_gpu(run, files, brightener_, found);
                               })) {
    if (rule_.deflicker_frames > 0 && !is_stream())
      flicker_.emplace(plan_.items, request_, rule_.deflicker_frames, run.pool(), run.log());
    const std::string excess = describe_excess(brightener_.adjustment());
    if (excess.empty()) return;
    if (batch::needs_consent(request_))
      fail_usage("{} (to do that in place, give @backup DIR or @yes)", excess);
    run.log().warn(excess);
  }

  /// Of all shards, until run().
  batch::Plan& plan() { return plan_; }

  /// Null unless the job deflickers files.
  [[nodiscard]] const batch::Flicker* flicker() const { return flicker_ ? &*flicker_ : nullptr; }

  void run(decltype(batch::Context::inspect) inspect = nullptr) {
    batch::keep_shard(plan_, request_.shard);
    if (is_stream()) return brighten_frames(run_, request_, rule_, brightener_, plan_);
    if (plan_.items.empty() && request_.shard.count == 1) run_.log().warn("found no images");
    batch::Batch batch({request_, run_.options(), brightener_, run_.pool(), run_.log(),
                        run_.report(), rule_, sink(), std::move(inspect)},
                       std::move(plan_));
    try {
      ImageRun images(run_, batch);
      if (flicker_ && !run_.options().dry_run)
        flicker_->set_aims(images.survey_film(flicker_->plan_survey(batch.items())), batch.items());
      run_.options().dry_run ? images.rehearse() : images.perform();
    } catch (...) {
      batch.finish();  // What was done is still reported.
      throw;
    }
    batch.finish();
  }

 private:
  [[nodiscard]] bool is_stream() const {
    return request_.output == "-" && plan_.items.size() == 1 && plan_.items[0].file.input == "-";
  }

  decltype(batch::Context::sink) sink() {
    if (!request_.sink) return nullptr;
    return [this](const batch::Item& item, const Rope& result) {
      Buffer storage;
      const Bytes whole = result.flatten(storage);
      const std::scoped_lock lock(sink_mutex_);
      request_.sink({item.file.input, whole});
    };
  }

  Run& run_;
  ImageFiles reading_;
  const ImageFiles& request_;
  batch::Rule rule_;
  Brightener brightener_;
  std::mutex sink_mutex_;
  batch::Plan plan_;
  std::optional<batch::Flicker> flicker_;
};

}  // namespace

Report brighten(const ImageFiles& files, const Adjustment& adjustment, const Options& options) {
  return correct(files, adjustment, options);
}

Report correct(const ImageFiles& files, const Correction& correction, const Options& options) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] { FileJob(run, files, correction, Purpose::brighten).run(); });
}

Report measure(const ImageFiles& files, const Correction& correction, const Options& options) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] { FileJob(run, files, correction, Purpose::measure).run(); });
}

Report decode(const std::vector<ImageInput>& inputs, std::vector<DecodedImage>& images,
              const Options& options, std::uint64_t max_pixels) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] {
    if (!launch_options(options).empty())
      fail_usage("decoding takes no {}", launch_options(options)[0]);
    run.choose_device({false, "the pixels are wanted in the host's memory"});
    if (options.dry_run) return;
    Brightener unchanged(Adjustment{}, false);
    const auto device = run.gpu() != nullptr ? run.open_codec_device() : nullptr;
    images = decode_images(inputs, device.get(),
                           {"",
                            {.max_pixels = max_pixels},
                            unchanged,
                            run.cpu(),
                            run.pool(),
                            run.log(),
                            run.report()});
  });
}

Report preview(const ImageFiles& files, const Correction& correction, const std::string& path,
               const Options& options) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] {
    FileJob job(run, files, correction, Purpose::measure);
    sheet::Collection collection(path, job.plan(), files, job.flicker());
    job.run(std::bind_front(&sheet::Collection::add, &collection));
    if (options.dry_run) {
      run.log().write(LogLevel::info, "preview  would be in {}", path);
    } else if (!options.stop.stop_requested()) {
      collection.write(correction, run.cpu(), run.pool(), run.log());
    }
  });
}

}  // namespace cudakit
