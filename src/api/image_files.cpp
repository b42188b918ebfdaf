// brighten-image on files: plan the batch, measure what it depends on, and run it.
#include <functional>

#include "api/correction.hpp"
#include "api/image_run.hpp"
#include "base/errors.hpp"
#include "core/tally.hpp"
#include "image/batch/flicker.hpp"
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
        correction_(resolve_match(correction, files.encoding, run)),
        brightener_(rule_of(correction_), run.options().verify.value_or(false), purpose),
        plan_(batch::make_plan(files, run.pool(), purpose, reference_of(correction))) {
    if (const auto* deflicker = std::get_if<Deflicker>(&correction))
      flicker_.emplace(plan_.items, request_, deflicker->frames, run.pool(), run.log());
    const std::string excess = describe_excess(brightener_.adjustment());
    if (excess.empty()) return;
    if (batch::needs_consent(request_))
      fail_usage("{} (to do that in place, give @backup DIR or @yes)", excess);
    run.log().warn(excess);
  }

  /// Of all shards, until run().
  batch::Plan& plan() { return plan_; }

  void run(decltype(batch::Context::inspect) inspect = nullptr) {
    batch::keep_shard(plan_, request_.shard);
    batch::Batch batch({request_, run_.options(), brightener_, run_.pool(), run_.log(),
                        run_.report(), correction_, false, std::move(inspect)},
                       std::move(plan_));
    try {
      ImageRun images(run_, batch);
      if (flicker_ && !run_.options().dry_run) survey(*flicker_, batch, images);
      run_.options().dry_run ? images.rehearse() : images.perform(batch);
    } catch (...) {
      batch.finish();  // What was done is still reported.
      throw;
    }
    batch.finish();
  }

 private:
  /// It logs nothing: a frame that fails here fails again, by name, when its turn comes.
  void survey(const batch::Flicker& flicker, batch::Batch& main, ImageRun& images) {
    Brightener measurer(Adjustment{}, brightener_.verifies(), Purpose::measure);
    Log silent(nullptr);
    Report report;
    constexpr std::size_t most_histograms = 8192;  // Of 6 KiB each.
    batch::Plan plan = flicker.plan_survey(main.items());
    const bool keeps_histograms =
        plan.items.size() <= most_histograms && !brightener_.only_measures();
    batch::Batch frames(
        {reading_, run_.options(), measurer, run_.pool(), silent, report, {}, keeps_histograms},
        std::move(plan), &main);
    images.perform(frames);
    add_part(run_.report(), report);
    flicker.set_aims(frames.items(), main.items());
  }

  Run& run_;
  ImageFiles reading_;
  const ImageFiles& request_;
  Correction correction_;
  Brightener brightener_;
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

Report preview(const ImageFiles& files, const Correction& correction, const std::string& path,
               const Options& options) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] {
    FileJob job(run, files, correction, Purpose::measure);
    sheet::Collection collection(path, job.plan(), files.shard);
    job.run(std::bind_front(&sheet::Collection::add, &collection));
    if (!options.dry_run && !options.stop.stop_requested())
      collection.write(correction, run.cpu(), run.pool(), run.log());
  });
}

}  // namespace cudakit
