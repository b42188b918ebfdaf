// Carries out a plan. Whatever brightens a file, it is opened, checked, written and counted here.
#pragma once

#include <functional>
#include <mutex>

#include "image/batch/budget.hpp"
#include "image/batch/plan.hpp"
#include "image/batch/resumption.hpp"
#include "image/batch/tally.hpp"

namespace cudakit::batch {

struct Context {
  const ImageFiles& request;
  const Options& options;
  Brightener& brightener;  ///< If it measures, each file gets one like it.
  ThreadPool& pool;
  Log& log;
  Report& report;
  Rule rule{};  ///< For the journal.
  /// Takes each result, from any thread. With none, results go to the files that the plan names.
  std::function<void(const Item&, const Rope&)> sink{};
  /// For a batch that only measures: sees each file first, on its core, and may measure it.
  std::function<void(const Item&, const ImageFile&, const ImageJob&)> inspect{};
  bool keeps_histograms = false;  ///< In the items of a film's survey, if they are of 8 bits.
};

/// What the files that are decoded on a core can use.
struct Backends {
  Backend& backend;  ///< Applies the tone.
  gpu::SharedLane* gpu = nullptr;
  bool tones_on_gpu = false;
};

/// A file that has been read and parsed, and is within the limits.
struct OpenFile {
  Item& item;
  Resumption::Claim claim{};
  std::unique_ptr<Brightener> own_tone{};  ///< Null if it has the batch's.
  Buffer storage{};                        ///< Empty for an item in memory.
  Bytes contents{};
  std::unique_ptr<ImageFile> image{};
  Buffer head_start{};  ///< Of its decoding, if that was begun for the GPU.
  Report part{};
};

class Batch {
 public:
  /// Settles the files that are to be skipped without being read. A batch that only measures can be
  /// `ahead_of` another, and then skips the files that earlier runs of that one have replaced.
  Batch(Context context, Plan plan, const Batch* ahead_of = nullptr);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] std::vector<Item>& items() { return plan_.items; }
  [[nodiscard]] const ImageFormat* target() const { return plan_.target; }
  [[nodiscard]] Budget& budget() { return budget_; }
  [[nodiscard]] Tally& tally() { return tally_; }

  /// For a stream, whose items come a few at a time: takes these in the place of its own.
  void refill(std::vector<Item> items);

  /// Checks each file's header. Returns the first sound one.
  std::optional<ImageInfo> rehearse();
  /// Brightens the pending files on the cores.
  void run(const Backends& backends);
  /// As run(), but `divert` may take an open file away, and one that runs out of memory, or that
  /// another process is working on, stays pending.
  void run_once(const Backends& backends,
                const std::function<void(std::unique_ptr<OpenFile>&)>& divert);
  /// Moves the outcomes into the report, and says how to resume if that needs care.
  void finish();

  // The steps for a file that was taken away, from any thread.

  [[nodiscard]] ImageJob job_for(OpenFile& file, const Backends& backends) const;
  void brighten_on_cpu(OpenFile& file, const Backends& backends);
  /// Writes what `produce` makes of the file, and settles it.
  void complete(OpenFile& file, const Backends& backends,
                const std::function<Rope(const ImageJob&)>& produce);

 private:
  /// An error that is the file's own fails only that file.
  void attempt(OpenFile& file, const std::function<void()>& work);
  /// Null if that settles it, or if it stays pending because another process is working on it.
  std::unique_ptr<OpenFile> open(Item& item);
  /// On the last try, it waits for the other process.
  bool claim(OpenFile& file) const;
  void read(OpenFile& file) const;
  [[nodiscard]] std::unique_ptr<Brightener> own_tone_for(const Item& item,
                                                         const ImageFile& image) const;
  /// Fails where the output would replace a file that may be someone's work.
  bool is_to_be_skipped(OpenFile& file);
  [[nodiscard]] bool is_whole(const std::string& output) const;
  void brighten_within(Budget::Share& share, OpenFile& file, const Backends& backends);
  void keep_light(Item& item, const ImageSurvey& survey) const;
  void publish(OpenFile& file, const Rope& output);

  Context context_;
  Plan plan_;
  std::shared_ptr<Resumption> resumption_;
  Budget budget_;
  Tally tally_;
  bool is_last_try_ = false;  ///< Then running out of memory fails a file.
};

}  // namespace cudakit::batch
