// Carries out a plan: the steps that each file goes through, and the books that are kept of them.
#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "image/batch/budget.hpp"
#include "image/batch/plan.hpp"
#include "image/batch/resumption.hpp"

namespace cudakit::batch {

struct Workshop {
  const ImageFiles& request;
  const Options& options;
  Brightener& brightener;
  ThreadPool& pool;
  Log& log;
  Report& report;
};

class Batch {
 public:
  /// Settles the files that are to be skipped without being read.
  Batch(const Workshop& shop, Plan plan);

  [[nodiscard]] const Workshop& shop() const { return shop_; }
  [[nodiscard]] std::vector<Item>& items() { return plan_.items; }
  [[nodiscard]] const ImageFormat* target() const { return plan_.target; }
  /// The budget for host memory.
  [[nodiscard]] std::uint64_t memory() const { return memory_; }

  /// Checks each file's header. Returns the first sound one.
  std::optional<ImageInfo> rehearse();
  /// Fails at once where every file would.
  void make_out_dir() const;
  /// The CPU's pass: each pending file on one thread, with `backend` for the pixels.
  void run(Backend& backend, png::BandEncoder* gpu_encoder);
  /// Moves the outcomes into the report, and says how to resume if that needs care.
  void finish();

  // The steps, for any thread.

  /// Runs `work` on a pending item. An error that is the file's own fails only that file. One that
  /// runs out of memory stays pending, unless it was `alone`.
  void attempt(Item& item, const Report& part, const std::function<void()>& work,
               bool alone = false);
  /// Settles the item if the journal shows it done.
  bool already_done(Item& item, Bytes file);
  void publish(Item& item, Bytes input, const Rope& output, Report& part);
  /// For an item that has been settled.
  void account(Item& item, const Report& part);
  /// For work that belongs to no one file.
  void account(const Report& part);

 private:
  void process(Item& item, const ImageJob& job);
  Buffer read(const Item& item) const;
  [[nodiscard]] bool is_whole(const std::string& output) const;

  Workshop shop_;
  Plan plan_;
  Resumption resumption_;
  std::uint64_t memory_;
  Budget budget_;
  std::mutex mutex_;
  Progress progress_;
  std::unordered_map<std::string, std::uint64_t> files_warned_;  ///< By the warning's text.
  std::uint64_t unlogged_warnings_ = 0;
};

}  // namespace cudakit::batch
